import { useQuery } from '@tanstack/react-query';
import { Collapse, Form } from 'antd';
import { useState } from 'react';
import { flushSync } from 'react-dom';
import { api, unwrap, type Schema } from '../api/client';
import { ApiError } from '../api/errors';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { ErrorNotice } from '../ui/ErrorNotice';
import { FormDialog } from '../ui/FormDialog';
import { AccountTest } from './AccountTest';
import { ConnectionFields } from './ConnectionFields';
import { AutoStopFields, QuotaFields, TimingFields } from './LimitFields';

const t = translate({
  edit: (id: string) => [`Edit ${id}`, `编辑 ${id}`],
  test: ['Test before saving', '保存前测试'],
  quotas: ['Quotas and billing cycle', '配额与账期'],
  autoStop: ['Automatic stop', '自动停机'],
  timing: ['Timing', '时序'],
});

type Account = Schema['CarrierAccount'];

const alwaysShown = /^(id|connector|base_url|credentials|qps|batch_size)\b/;

/** Leaves out what is empty, so that the stored value or the connector's default stands. */
function filledIn(account: Account): Account {
  const given = Object.entries<unknown>(account).filter(([, value]) => value !== null);
  const credentials = Object.entries(account.credentials ?? {}).filter(([, secret]) => secret);
  return { ...Object.fromEntries(given), credentials: Object.fromEntries(credentials) };
}

export function AccountDialog({ account, onClose }: { account?: Account; onClose: () => void }) {
  const [form] = Form.useForm<Account>();
  const [unfolded, setUnfolded] = useState<string[]>([]);
  const connectors = useQuery({
    queryKey: ['connectors'],
    queryFn: () => unwrap(api.GET('/v1/connectors')),
    refetchInterval: false,
  });
  const save = (values: Account) => {
    const { id = '', ...body } = filledIn(values);
    return unwrap(
      account
        ? api.PATCH('/v1/carrier-accounts/{id}', { params: { path: { id } }, body })
        : api.POST('/v1/carrier-accounts', { body: { id, ...body } }),
    );
  };
  const saveOrUnfold = (values: Account) =>
    save(values).catch((error: unknown) => {
      // The field at fault must be in sight before the dialog scrolls to it.
      if (error instanceof ApiError && error.violations.some(({ field = '' }) => !alwaysShown.test(field)))
        flushSync(() => setUnfolded([t.quotas, t.autoStop, t.timing]));
      throw error;
    });
  const sections = [
    { label: t.test, children: <AccountTest account={async () => filledIn(await form.validateFields())} /> },
    { label: t.quotas, children: <QuotaFields /> },
    { label: t.autoStop, children: <AutoStopFields /> },
    { label: t.timing, children: <TimingFields /> },
  ];
  return (
    <FormDialog<Account>
      title={account ? t.edit(account.id ?? '') : words.addAccount}
      width={760}
      form={form}
      initial={account}
      submit={saveOrUnfold}
      onClose={onClose}
    >
      <ErrorNotice error={connectors.error} retry={connectors.refetch} />
      <ConnectionFields connectors={connectors.data?.connectors ?? []} existing={!!account} />
      <Collapse
        size="small"
        activeKey={unfolded}
        onChange={setUnfolded}
        items={sections.map((section) => ({ ...section, key: section.label, forceRender: true }))}
      />
    </FormDialog>
  );
}
