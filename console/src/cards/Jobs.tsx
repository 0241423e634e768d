import { useQuery } from '@tanstack/react-query';
import { Card, Flex, Progress, Typography } from 'antd';
import { api, unwrap, type Schema } from '../api/client';
import { commandActions, jobStates } from '../i18n/enums';
import { number, sum } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { RowAction } from '../ui/RowAction';
import { useNow } from '../ui/Time';

const t = translate({
  outcome: (succeeded: string, failed: string, skipped: string, total: string) => [
    `${succeeded} of ${total} succeeded, ${failed} failed, ${skipped} skipped`,
    `共 ${total} 张：成功 ${succeeded}，失败 ${failed}，跳过 ${skipped}`,
  ],
  cancelJob: ['Cancel the rest', '取消剩余'],
});

const lingerMilliseconds = 5 * 60_000;

/** The bulk actions that are running, or have just ended. */
export function Jobs() {
  const now = useNow();
  const { data } = useQuery({
    queryKey: ['jobs'],
    queryFn: () => unwrap(api.GET('/v1/jobs', { params: { query: { page_size: 10 } } })),
  });
  const jobs =
    data?.jobs?.filter((job) => !job.finished_at || now - Date.parse(job.finished_at) < lingerMilliseconds) ?? [];
  return (
    jobs.length > 0 && (
      <Card size="small">
        {jobs.map((job) => (
          <JobLine key={job.id} job={job} />
        ))}
      </Card>
    )
  );
}

function JobLine({ job }: { job: Schema['Job'] }) {
  const { id = '', succeeded, failed, skipped, total, state } = job;
  const name = job.kind === 'JOB_KIND_CHECK' ? words.checkNow : commandActions.name(job.action);
  return (
    <Flex gap={16} align="center">
      <Typography.Text strong style={{ width: 170 }}>
        {name} · {jobStates.name(state)}
      </Typography.Text>
      <Progress
        aria-label={name}
        size="small"
        style={{ width: 240, margin: 0 }}
        status={Number(failed) ? 'exception' : undefined}
        percent={Math.floor((100 * sum([succeeded, failed, skipped])) / Number(total))}
      />
      <Typography.Text type="secondary">
        {t.outcome(number(succeeded), number(failed), number(skipped), number(total))}
      </Typography.Text>
      {state === 'JOB_STATE_RUNNING' && (
        <RowAction
          method="CancelJob"
          label={t.cancelJob}
          run={() => unwrap(api.POST('/v1/jobs/{id}:cancel', { params: { path: { id } }, body: {} }))}
        />
      )}
    </Flex>
  );
}
