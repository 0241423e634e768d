import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Flex } from 'antd';
import { use } from 'react';
import { api, unwrap, type Schema } from '../api/client';
import { localTime } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { CallerContext } from '../session/caller';
import { DataTable } from '../ui/DataTable';
import { SelectFilter, TextFilter } from '../ui/Filter';
import { Loaded } from '../ui/Loaded';
import { Pager, pageSize } from '../ui/Pager';
import { useFilters } from '../ui/useFilters';

const t = translate({
  actor: ['Who', '操作者'],
  method: ['Action', '操作'],
  target: ['Target', '对象'],
  empty: ['No changes match', '没有符合条件的记录'],
});

export function AuditLog() {
  const [{ actor, method, target, page }] = useFilters();
  const { methods = [] } = use(CallerContext);
  const query = { actor, method, target, page_token: page, page_size: pageSize };
  const log = useQuery({
    queryKey: ['audit', query],
    queryFn: () => unwrap(api.GET('/v1/audit-log', { params: { query } })),
    placeholderData: keepPreviousData,
  });
  const changes = methods.filter((name) => !/^(Get|List|Watch|Summarize|Preview)/.test(name));
  return (
    <>
      <Flex gap={8} wrap role="search">
        <TextFilter name="actor" label={t.actor} />
        <SelectFilter name="method" label={t.method} options={changes.map((value) => ({ value, label: value }))} />
        <TextFilter name="target" label={t.target} style={{ width: 260 }} />
      </Flex>
      <Loaded query={log}>
        {({ entries, next_page_token }) => (
          <>
            <DataTable<Schema['AuditEntry']>
              size="small"
              rowKey="id"
              dataSource={entries}
              empty={t.empty}
              loading={log.isPlaceholderData}
              expandable={{ expandedRowRender: (entry) => <code className="prose">{entry.request}</code> }}
              columns={[
                { title: words.time, className: 'nowrap', render: (_, entry) => localTime(entry.at) },
                { title: t.actor, dataIndex: 'actor' },
                { title: t.method, dataIndex: 'method' },
                { title: t.target, className: 'prose', dataIndex: 'target' },
                { title: words.reason, className: 'prose', dataIndex: 'reason' },
              ]}
            />
            <Pager next={next_page_token} />
          </>
        )}
      </Loaded>
    </>
  );
}
