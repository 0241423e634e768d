import { Link } from 'react-router';
import { api, unwrap, type Schema } from '../api/client';
import { useAccounts, useStats } from '../api/queries';
import { dotted, number, rate } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { AddButton } from '../ui/AddButton';
import { DataTable } from '../ui/DataTable';
import { Detailed } from '../ui/Detailed';
import { Health } from '../ui/Health';
import { AccountLink } from '../ui/links';
import { Loaded } from '../ui/Loaded';
import { Page } from '../ui/Page';
import { RowAction, RowButton } from '../ui/RowAction';
import { useFilters } from '../ui/useFilters';
import { AccountDialog } from './AccountDialog';
import { DeleteDialog } from './DeleteDialog';
import { ParamsDialog } from './ParamsDialog';
import { TestDialog } from './TestDialog';

const t = translate({
  about: [
    'Each account is one set of credentials at one carrier, with its own limits.',
    '每个账户对应一家运营商的一组凭据，各自独立限速。',
  ],
  empty: ['No accounts yet', '暂无账户'],
  limit: ['Rate limit', '限速'],
  qps: (qps: string) => [`${qps} calls/s`, `${qps} 次/秒`],
  batch: (size: number) => [size === 1 ? '1 card a call' : `up to ${size} cards a call`, `每次 ${size} 张`],
  quota: ['Quota', '调用配额'],
  daily: (calls: string) => [`${calls} a day`, `每日 ${calls}`],
  monthly: (calls: string) => [`${calls} a month`, `每月 ${calls}`],
  autoStop: ['Automatic stop', '自动停机'],
  on: ['On', '开'],
  off: ['Off', '关'],
  test: ['Test', '测试'],
  scheduling: ['Scheduling', '调度参数'],
  pause: ['Pause', '暂停'],
  unpause: ['Resume', '恢复'],
  confirmPause: (id: string) => [`Pause ${id}?`, `暂停 ${id}？`],
  pauseEffect: ['Its checks, stops and resumes wait until you resume it.', '恢复前，该账户的检查和停复机都将等待。'],
});

type Account = Schema['CarrierAccount'];

const quotas = ({ daily_quota, monthly_quota }: Account) =>
  dotted(
    Number(daily_quota) > 0 && t.daily(number(daily_quota)),
    Number(monthly_quota) > 0 && t.monthly(number(monthly_quota)),
  ) || words.noLimit;

export default function AccountsPage() {
  const [open, setOpen] = useFilters();
  const stats = useStats().data?.accounts;
  const statsOf = ({ id }: Account) => stats?.find(({ account }) => account === id);
  const close = () => setOpen({ add: '', edit: '', test: '', params: '', delete: '' });
  const actions = ({ id = '', paused }: Account) => (
    <>
      <RowButton method="UpdateCarrierAccount" onClick={() => setOpen({ edit: id })}>
        {words.edit}
      </RowButton>
      <RowButton method="TestCarrierAccount" onClick={() => setOpen({ test: id })}>
        {t.test}
      </RowButton>
      <RowButton method="UpdatePollingCarrierParams" onClick={() => setOpen({ params: id })}>
        {t.scheduling}
      </RowButton>
      <RowAction
        method="UpdateCarrierAccount"
        label={paused ? t.unpause : t.pause}
        question={paused ? undefined : t.confirmPause(id)}
        consequence={t.pauseEffect}
        run={() =>
          unwrap(api.PATCH('/v1/carrier-accounts/{id}', { params: { path: { id } }, body: { paused: !paused } }))
        }
      />
      <RowButton method="DeleteCarrierAccount" danger onClick={() => setOpen({ delete: id })}>
        {words.delete}
      </RowButton>
    </>
  );
  return (
    <Page
      title={words.accounts}
      about={t.about}
      actions={
        <AddButton method="CreateCarrierAccount" onClick={() => setOpen({ add: '1' })}>
          {words.addAccount}
        </AddButton>
      }
    >
      <Loaded query={useAccounts()}>
        {(accounts) => {
          const edited = accounts.find(({ id }) => id === open.edit);
          return (
            <>
              <DataTable<Account>
                rowKey="id"
                dataSource={accounts}
                empty={t.empty}
                columns={[
                  {
                    title: words.account,
                    render: (_, account) => (
                      <Detailed detail={account.connector}>
                        <AccountLink account={account.id} />
                      </Detailed>
                    ),
                  },
                  { title: words.health, render: (_, account) => <Health stats={statsOf(account)} /> },
                  {
                    title: words.cardCount,
                    render: (_, account) => (
                      <Link to={`/cards?account=${account.id ?? ''}`}>{number(statsOf(account)?.cards)}</Link>
                    ),
                  },
                  {
                    title: t.limit,
                    className: 'nowrap',
                    render: (_, account) => (
                      <Detailed detail={t.batch(account.batch_size ?? 1)}>{t.qps(rate(account.qps))}</Detailed>
                    ),
                  },
                  {
                    title: t.quota,
                    render: (_, account) => quotas(account),
                  },
                  { title: t.autoStop, render: (_, account) => (account.auto_stop ? t.on : t.off) },
                  { align: 'right', className: 'nowrap', render: (_, account) => actions(account) },
                ]}
              />
              {(open.add ?? edited) && <AccountDialog account={edited} onClose={close} />}
            </>
          );
        }}
      </Loaded>
      {open.test && <TestDialog id={open.test} onClose={close} />}
      {open.params && <ParamsDialog account={open.params} onClose={close} />}
      {open.delete && <DeleteDialog id={open.delete} onClose={close} />}
    </Page>
  );
}
