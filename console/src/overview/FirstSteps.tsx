import { Button, Card, Steps } from 'antd';
import { useNavigate } from 'react-router';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { useCan } from '../session/caller';

const t = translate({
  title: ['Three steps to your first poll', '三步开始轮询'],
  add: ['Give a carrier’s credentials and the calls a second that it allows.', '填写运营商凭据和允许的每秒调用数。'],
  testAccount: ['Test the account', '测试账户'],
  test: ['Read one card, to see that the carrier answers.', '读取一张卡，确认运营商正常应答。'],
  import: ['Drop a CSV or Excel file. Polling starts by itself.', '拖入 CSV 或 Excel 文件，轮询将自动开始。'],
  waiting: ['There are no cards yet. An operator can add them.', '暂无卡，请由运营人员添加。'],
});

export function FirstSteps({ account }: { account?: string }) {
  const navigate = useNavigate();
  if (!useCan()('CreateCarrierAccount')) return <Card>{t.waiting}</Card>;
  const steps = [
    { title: words.addAccount, about: t.add, to: '/accounts?add=1', ready: !account },
    { title: t.testAccount, about: t.test, to: `/accounts?test=${account ?? ''}`, ready: !!account },
    { title: words.importCards, about: t.import, to: `/cards?account=${account ?? ''}&import=1`, ready: !!account },
  ];
  const items = steps.map(({ title, about, to, ready }) => ({
    title,
    content: (
      <>
        <p>{about}</p>
        {ready && (
          <Button type="primary" onClick={() => void navigate(to)}>
            {title}
          </Button>
        )}
      </>
    ),
  }));
  return (
    <Card title={t.title}>
      <Steps current={account ? 1 : 0} items={items} />
    </Card>
  );
}
