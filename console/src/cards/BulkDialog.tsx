import { useQuery } from '@tanstack/react-query';
import { Alert, Checkbox, Form, Input } from 'antd';
import { api, unwrap, type Schema } from '../api/client';
import { checkTypes } from '../i18n/enums';
import { number } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { FormDialog } from '../ui/FormDialog';
import { Loaded } from '../ui/Loaded';
import { findTarget, mostListed } from './bulkTarget';
import type { CardQuery } from './cardQuery';

const t = translate({
  cards: (count: number) => [count === 1 ? '1 card' : `${number(count)} cards`, `${number(count)} 张卡`],
  check: (cards: string) => [`${cards} will be checked, ahead of routine polling.`, `将优先检查 ${cards}。`],
  stop: (cards: string) => [`${cards} will be stopped, and lose service.`, `将停机 ${cards}，停机后无法联网。`],
  resume: (cards: string) => [`${cards} will be resumed.`, `将复机 ${cards}。`],
  tooMany: (most: string) => [
    `Over ${most} cards match. Narrow the filter, or filter by account and status alone.`,
    `符合条件的卡超过 ${most} 张。请缩小范围，或仅按账户和状态筛选。`,
  ],
  checksHint: ['With none ticked, those of the manual scene.', '不勾选时，使用 manual 场景的检查项。'],
  started: ['Started', '已开始'],
});

const titles = { check: words.checkNow, stop: words.stop, resume: words.resume };

export type BulkKind = keyof typeof titles;

interface Values {
  reason?: string;
  checks?: Schema['CheckType'][];
}

interface Props {
  kind: BulkKind;
  selected: string[];
  query: CardQuery;
  onClose: () => void;
}

export function BulkDialog({ kind, selected, query, onClose }: Props) {
  // Counted once, so that what was shown is what is confirmed.
  const target = useQuery({
    queryKey: ['bulk', selected, query],
    queryFn: ({ signal }) => findTarget(selected, query, signal),
    staleTime: 'static',
    refetchInterval: false,
    gcTime: 0,
  });
  const start = (values: Values) => {
    const body = { ...target.data?.cards, ...values };
    return unwrap(
      kind === 'check'
        ? api.POST('/v1/checks:trigger', { body })
        : api.POST(kind === 'stop' ? '/v1/iot-cards:batchStop' : '/v1/iot-cards:batchResume', { body }),
    );
  };
  return (
    <FormDialog
      title={titles[kind]}
      okText={titles[kind]}
      doneText={t.started}
      danger={kind === 'stop'}
      blocked={!target.data?.cards || target.data.count === 0}
      submit={start}
      onClose={onClose}
    >
      <div className="stack">
        <Loaded query={target}>
          {({ count, cards }) => (
            <Alert
              showIcon
              type={cards && kind !== 'stop' ? 'info' : 'warning'}
              title={cards ? t[kind](t.cards(count)) : t.tooMany(number(mostListed))}
            />
          )}
        </Loaded>
        {kind === 'check' ? (
          <Form.Item name="checks" label={words.checks} extra={t.checksHint}>
            <Checkbox.Group options={checkTypes.options} />
          </Form.Item>
        ) : (
          <Form.Item name="reason" label={words.reason}>
            <Input />
          </Form.Item>
        )}
      </div>
    </FormDialog>
  );
}
