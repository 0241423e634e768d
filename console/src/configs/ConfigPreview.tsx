import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Alert, Card, Typography } from 'antd';
import { api, unwrap, type Schema } from '../api/client';
import { useConfigName } from '../api/queries';
import { checkTypes } from '../i18n/enums';
import { list, number, percent } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { DataTable } from '../ui/DataTable';
import { Detailed } from '../ui/Detailed';
import { Loaded } from '../ui/Loaded';
import { Meter } from '../ui/Meter';

const t = translate({
  title: ['Preview', '效果预览'],
  matched: (count: string) => [`Matching cards: ${count}`, `匹配 ${count} 张卡`],
  never: ['This config would never apply', '此配置不会生效'],
  wins: ['Takes effect', '生效卡数'],
  overridden: ['Overridden', '被覆盖'],
  before: ['Demand now', '当前负载'],
  after: ['After saving', '保存后负载'],
  overloaded: [
    'Above 100%, the account’s quota cannot keep these intervals, and they stretch.',
    '负载超过 100% 时，账户配额无法满足这些间隔，间隔将被拉长。',
  ],
});

const typingPauseMilliseconds = 300;

export function ConfigPreview({ config }: { config: Schema['PollingConfig'] }) {
  const configName = useConfigName();
  const preview = useQuery({
    queryKey: ['preview', config],
    queryFn: async ({ signal }) => {
      // The next keystroke aborts this before it is sent.
      await new Promise((resolve) => setTimeout(resolve, typingPauseMilliseconds));
      return unwrap(api.POST('/v1/polling-configs:preview', { body: config, signal }));
    },
    placeholderData: keepPreviousData,
    refetchInterval: false,
  });
  const load = ({ load = 0 }: Schema['Capacity'] = {}) => <Meter warns label={percent(load)} share={load} />;
  return (
    <Card
      size="small"
      title={t.title}
      aria-busy={preview.isFetching}
      styles={{ body: { height: 440, overflowY: 'auto', opacity: preview.isPlaceholderData ? 0.6 : 1 } }}
    >
      <Loaded query={preview}>
        {({ matched_cards, never_applies, checks = [], accounts = [] }) => (
          <div className="stack">
            <Typography.Text strong>{t.matched(number(matched_cards))}</Typography.Text>
            {never_applies && (
              <Alert type="warning" showIcon title={<Detailed detail={never_applies}>{t.never}</Detailed>} />
            )}
            {accounts.some(({ after }) => (after?.load ?? 0) > 1) && (
              <Alert type="warning" showIcon title={t.overloaded} />
            )}
            {checks.length > 0 && (
              <DataTable
                size="small"
                rowKey="check"
                dataSource={checks}
                columns={[
                  { title: words.check, render: (_, row) => checkTypes.name(row.check) },
                  { title: t.wins, align: 'right', render: (_, row) => number(row.wins) },
                  {
                    title: t.overridden,
                    align: 'right',
                    render: (_, { overridden, overridden_by = [] }) => (
                      <Detailed detail={list(overridden_by.map((id) => configName(id)))}>{number(overridden)}</Detailed>
                    ),
                  },
                ]}
              />
            )}
            {accounts.length > 0 && (
              <DataTable
                size="small"
                rowKey="account"
                dataSource={accounts}
                columns={[
                  { title: words.account, dataIndex: 'account' },
                  { title: t.before, render: (_, row) => load(row.before) },
                  { title: t.after, render: (_, row) => load(row.after) },
                ]}
              />
            )}
          </div>
        )}
      </Loaded>
    </Card>
  );
}
