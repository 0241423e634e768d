import type { QueryOf } from '../api/client';
import { cardStatuses, checkTypes } from '../i18n/enums';
import type { Filters } from '../ui/useFilters';

export type CardQuery = QueryOf<'ListCards'>;

export const longestList = 1000;

/** Every ICCID starts with 89, and no phone number does. */
function search(text = ''): CardQuery {
  const terms = [...new Set(text.split(/[\s,;，、"']+/).filter(Boolean))];
  const [term] = terms;
  if (term === undefined) return {};
  // The server tidies whole ICCIDs, as it does not a prefix.
  if (terms.length > 1 || /^\w{19,}f$/i.test(term)) return { iccids: terms };
  return term.startsWith('89') || term.length > 16 ? { iccid_prefix: term } : { msisdn: term };
}

export const cardQuery = (filters: Filters): CardQuery => ({
  ...search(filters.q),
  account: filters.account,
  category: filters.category,
  status: cardStatuses.parse(filters.status),
  ...(filters.stale && { stale_seconds: Number(filters.stale), stale_check: checkTypes.parse(filters.check) }),
});
