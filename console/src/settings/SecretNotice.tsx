import { Alert, Typography } from 'antd';
import { translate } from '../i18n/translate';

const t = translate({ once: ['Copy the secret now. It is not shown again.', '请立即复制密钥，之后将不再显示。'] });

export function SecretNotice({ secret, onClose }: { secret?: string; onClose: () => void }) {
  return (
    secret && (
      <Alert
        type="success"
        showIcon
        closable={{ onClose }}
        title={t.once}
        description={
          <Typography.Text code copyable>
            {secret}
          </Typography.Text>
        }
      />
    )
  );
}
