import { Tag, Typography } from 'antd';
import { useState } from 'react';
import type { Card } from '../api/client';
import { bytes } from '../i18n/format';
import { translate } from '../i18n/translate';
import { describeValue } from '../i18n/values';
import { words } from '../i18n/words';
import { useCan } from '../session/caller';
import { DataTable } from '../ui/DataTable';
import { CardLink } from '../ui/links';
import { Meter } from '../ui/Meter';
import { pageSize } from '../ui/Pager';
import { CardStatusTag } from '../ui/tags';
import { Time } from '../ui/Time';
import { BulkActions } from './BulkActions';
import type { CardQuery } from './cardQuery';

const t = translate({
  statusRead: ['Status read', '状态读取于'],
  usageRead: ['Usage read', '流量读取于'],
  commandOpen: ['Changing', '停复机中'],
});

interface Props {
  cards: Card[];
  query: CardQuery;
  loading: boolean;
  empty: string;
}

export function CardTable({ cards, query, loading, empty }: Props) {
  const [selected, setSelected] = useState<string[]>([]);
  const canAct = useCan()('TriggerChecks');
  return (
    <>
      {canAct && cards.length > 0 && <BulkActions selected={selected} query={query} onClear={() => setSelected([])} />}
      <DataTable<Card>
        size="small"
        rowKey="iccid"
        dataSource={cards}
        loading={loading}
        empty={empty}
        pagination={{ pageSize, hideOnSinglePage: true, showSizeChanger: false }}
        rowSelection={
          canAct
            ? {
                selectedRowKeys: selected,
                preserveSelectedRowKeys: true,
                onChange: (keys) => setSelected(keys.map(String)),
                getCheckboxProps: (card) => ({ 'aria-label': card.iccid }),
              }
            : undefined
        }
        columns={[
          { title: 'ICCID', render: (_, card) => <CardLink iccid={card.iccid} /> },
          { title: 'MSISDN', render: (_, card) => card.msisdn || '—' },
          { title: words.account, className: 'nowrap', dataIndex: 'account' },
          { title: words.category, render: (_, card) => card.category || '—' },
          {
            title: words.status,
            render: (_, card) => (
              <span className="tags">
                <CardStatusTag value={card.status} />
                {card.open_command_id && <Tag color="processing">{t.commandOpen}</Tag>}
                {!card.polling_enabled && <Tag>{words.notPolled}</Tag>}
              </span>
            ),
          },
          { title: t.statusRead, render: (_, card) => <Time at={card.status_read_at} /> },
          { title: words.usage, className: 'nowrap', render: (_, card) => <Usage card={card} /> },
          { title: t.usageRead, render: (_, card) => <Time at={card.usage_read_at} /> },
          {
            title: words.realname,
            className: 'nowrap',
            render: (_, card) => describeValue('CHECK_TYPE_REALNAME', card) ?? '—',
          },
        ]}
      />
    </>
  );
}

function Usage({ card: { used_bytes, usage_limit_bytes } }: { card: Card }) {
  if (used_bytes === undefined) return <Typography.Text type="secondary">{words.notRead}</Typography.Text>;
  const limit = Number(usage_limit_bytes);
  return limit > 0 ? (
    <Meter warns label={`${bytes(used_bytes)} / ${bytes(limit)}`} share={Number(used_bytes) / limit} />
  ) : (
    bytes(used_bytes)
  );
}
