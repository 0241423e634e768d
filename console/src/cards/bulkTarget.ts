import { api, pages, unwrap, type Schema } from '../api/client';
import { sum } from '../i18n/format';
import type { CardQuery } from './cardQuery';

/** The cards of a bulk action, as the API takes them, and how many they are. */
export interface BulkTarget {
  count: number;
  cards?: Pick<Schema['BatchCommandRequest'], 'iccids' | 'filter'>;
}

/** Beyond this a target has no `cards`: listing them would take too long. */
export const mostListed = 100_000;

/** The stats count cards by account and status. Any other filter is counted by listing its cards. */
export async function findTarget(selected: string[], query: CardQuery, signal: AbortSignal): Promise<BulkTarget> {
  if (selected.length > 0) return { count: selected.length, cards: { iccids: selected } };
  const { account, status, ...others } = query;
  if (!Object.values(others).some(Boolean)) {
    const { accounts = [] } = await unwrap(api.GET('/v1/polling-stats', { params: { query: { account } }, signal }));
    const counts = accounts
      .flatMap(({ statuses = [] }) => statuses)
      .filter((count) => !status || count.status === status);
    return { count: sum(counts.map((count) => count.cards)), cards: { filter: { account, status } } };
  }
  const iccids: string[] = [];
  for await (const { cards = [] } of pages((page) =>
    api.GET('/v1/iot-cards', { params: { query: { ...query, ...page } }, signal }),
  )) {
    iccids.push(...cards.map(({ iccid = '' }) => iccid));
    if (iccids.length > mostListed) return { count: iccids.length };
  }
  return { count: iccids.length, cards: { iccids } };
}
