import { useQuery } from '@tanstack/react-query';
import { Alert, Card } from 'antd';
import { Link } from 'react-router';
import { api, unwrap } from '../api/client';
import { alertStates, checkTypes } from '../i18n/enums';
import { number } from '../i18n/format';
import { words } from '../i18n/words';
import { DataTable } from '../ui/DataTable';
import { Loaded } from '../ui/Loaded';
import { t } from './words';

export function Summary({ account }: { account?: string }) {
  const summary = useQuery({
    queryKey: ['alert-summary', account],
    queryFn: () => unwrap(api.GET('/v1/polling-failure-alerts:summary', { params: { query: { account } } })),
  });
  return (
    <Loaded query={summary}>
      {({ open, handled, groups = [] }) =>
        groups.length === 0 ? (
          <Alert type="success" showIcon title={t.quiet} />
        ) : (
          <Card size="small" title={t.summary(number(open), number(handled))}>
            <DataTable
              size="small"
              rowKey={(group) => [group.account, group.check, group.error].join()}
              dataSource={groups}
              pagination={{ pageSize: 5, hideOnSinglePage: true, showSizeChanger: false }}
              columns={[
                {
                  title: words.account,
                  className: 'nowrap',
                  render: (_, { account = '' }) => <Link to={`?account=${account}`}>{account}</Link>,
                },
                { title: words.check, className: 'nowrap', render: (_, group) => checkTypes.name(group.check) },
                { title: t.error, className: 'prose', dataIndex: 'error' },
                {
                  title: alertStates.name('ALERT_STATE_OPEN'),
                  align: 'right',
                  render: (_, group) => number(group.open),
                },
                {
                  title: alertStates.name('ALERT_STATE_HANDLED'),
                  align: 'right',
                  render: (_, group) => number(group.handled),
                },
              ]}
            />
          </Card>
        )
      }
    </Loaded>
  );
}
