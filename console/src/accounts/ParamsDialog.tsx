import { useQuery } from '@tanstack/react-query';
import { Form } from 'antd';
import { api, unwrap, type Schema } from '../api/client';
import { translate } from '../i18n/translate';
import { ErrorNotice } from '../ui/ErrorNotice';
import { FormDialog } from '../ui/FormDialog';
import { LimitInput, PercentInput } from '../ui/inputs';

const t = translate({
  title: (id: string) => [`Scheduling of ${id}`, `${id} 的调度参数`],
  automatic: ['Automatic', '自动'],
  cap: ['Execution cap', '执行上限'],
  capHint: ['The most cards being checked at once, over all executors.', '所有执行器同时检查的最大卡数。'],
  inFlight: ['Cap for one executor', '单执行器上限'],
  share: ['Priority share', '优先通道份额'],
  shareHint: ['The calls guaranteed to commands and requests.', '保证留给停复机和优先检查的调用比例。'],
});

export function ParamsDialog({ account, onClose }: { account: string; onClose: () => void }) {
  const params = { path: { account } };
  const stored = useQuery({
    queryKey: ['params', account],
    queryFn: () => unwrap(api.GET('/v1/polling-carrier-params/{account}', { params })),
    gcTime: 0,
  });
  if (!stored.data) return <ErrorNotice error={stored.error} retry={stored.refetch} />;
  return (
    <FormDialog<Schema['UpdatePollingCarrierParamsBody']>
      title={t.title(account)}
      initial={stored.data}
      onClose={onClose}
      submit={(body) => unwrap(api.PATCH('/v1/polling-carrier-params/{account}', { params, body }))}
    >
      <div className="fields">
        <Form.Item name="execution_cap" label={t.cap} extra={t.capHint}>
          <LimitInput placeholder={t.automatic} />
        </Form.Item>
        <Form.Item name="max_in_flight" label={t.inFlight}>
          <LimitInput placeholder={t.automatic} />
        </Form.Item>
        <Form.Item name="priority_share" label={t.share} extra={t.shareHint}>
          <PercentInput />
        </Form.Item>
      </div>
    </FormDialog>
  );
}
