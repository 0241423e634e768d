import { Typography } from 'antd';
import { Link } from 'react-router';
import type { Schema } from '../api/client';
import { useConfigName } from '../api/queries';
import { checkTypes } from '../i18n/enums';
import { duration } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { DataTable } from '../ui/DataTable';
import { Detailed } from '../ui/Detailed';
import { Time } from '../ui/Time';

const t = translate({
  schedule: ['Schedule', '排期'],
  config: ['Config', '生效配置'],
  lastTry: ['Last try', '最近尝试'],
  lastSuccess: ['Last success', '最近成功'],
  next: ['Next due', '下次到期'],
  failures: ['Failures', '失败'],
  every: (span: string) => [`Every ${span}`, `每 ${span}`],
  once: ['Once', '单次'],
  inARow: (count: number) => [`${count} in a row`, `连续 ${count} 次`],
  requested: ['requested', '已请求'],
  confirming: ['confirmation pending', '等待复查'],
});

type Check = Schema['PollingState.Check'];

const schedule = ({ interval_seconds, next_due_at }: Check) =>
  interval_seconds ? t.every(duration(interval_seconds)) : next_due_at ? t.once : words.notPolled;

export function CheckTable({ checks }: { checks?: Check[] }) {
  const configName = useConfigName();
  return (
    <DataTable<Check>
      size="small"
      rowKey="check"
      dataSource={checks}
      columns={[
        { title: words.check, className: 'nowrap', render: (_, { check }) => checkTypes.name(check) },
        { title: t.schedule, render: (_, check) => <Detailed detail={check.reason}>{schedule(check)}</Detailed> },
        {
          title: t.config,
          render: (_, { config_id }) => (config_id ? <Link to="/configs">{configName(config_id)}</Link> : '—'),
        },
        { title: t.lastTry, render: (_, check) => <Time at={check.last_checked_at} /> },
        { title: t.lastSuccess, render: (_, check) => <Time at={check.last_success_at} /> },
        {
          title: t.next,
          render: (_, check) => (
            <Detailed detail={check.requested_at ? t.requested : check.confirm_at && t.confirming}>
              <Time at={check.next_due_at} />
            </Detailed>
          ),
        },
        {
          title: t.failures,
          render: (_, { consecutive_failures, last_error }) =>
            consecutive_failures ? (
              <Detailed detail={last_error}>
                <Typography.Text type="danger">{t.inARow(consecutive_failures)}</Typography.Text>
              </Detailed>
            ) : (
              '—'
            ),
        },
      ]}
    />
  );
}
