import { useMutation } from '@tanstack/react-query';
import { Alert, Descriptions } from 'antd';
import { api, unwrap, type Schema } from '../api/client';
import { checkOutcomes, checkTypes } from '../i18n/enums';
import { localTime } from '../i18n/format';
import { translate } from '../i18n/translate';
import { describeValue } from '../i18n/values';
import { Detailed } from '../ui/Detailed';
import { ErrorNotice } from '../ui/ErrorNotice';

const t = translate({
  fresh: ['Fresh from the carrier', '运营商最新结果'],
  partly: ['Some checks gave no value', '部分检查未取得结果'],
  held: ['The account makes no calls now. The request is kept.', '账户当前不发起调用，请求已保留。'],
  waiting: ['Still waiting', '仍在等待'],
  failed: ['Failed', '失败'],
});

export const useCheckNow = (iccid: string) =>
  useMutation({
    mutationFn: () =>
      unwrap(api.POST('/v1/checks:request', { body: { scene: 'manual', iccids: [iccid], wait_seconds: 20 } })),
  });

export function FreshResult({ check }: { check: ReturnType<typeof useCheckNow> }) {
  const result = check.data?.results?.[0];
  if (!result) return <ErrorNotice error={check.error} />;
  const { steps = [], values, held_because, outcome } = result;
  const common = { showIcon: true, closable: { onClose: check.reset } };
  if (held_because && !steps.some((step) => step.done))
    return <Alert {...common} type="warning" title={t.held} description={held_because} />;
  if (steps.length === 0) return <Alert {...common} type="warning" title={checkOutcomes.name(outcome)} />;
  const describe = ({ check, done, error }: Schema['Step']) =>
    error ? <Detailed detail={error}>{t.failed}</Detailed> : done ? (describeValue(check, values) ?? '—') : t.waiting;
  const whole = steps.every((step) => step.done && !step.error);
  return (
    <Alert
      {...common}
      type={whole ? 'success' : 'warning'}
      title={
        <>
          {whole ? t.fresh : t.partly} <span className="detail">{localTime(steps[0]?.checked_at)}</span>
        </>
      }
      description={
        <Descriptions
          size="small"
          column={4}
          items={steps.map((step) => ({
            key: step.check,
            label: checkTypes.name(step.check),
            children: describe(step),
          }))}
        />
      }
    />
  );
}
