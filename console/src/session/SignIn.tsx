import { useMutation } from '@tanstack/react-query';
import { Alert, Button, Card, Checkbox, Flex, Form, Input, Layout } from 'antd';
import { api, bearer, unwrap } from '../api/client';
import { isUnauthenticated } from '../api/errors';
import { translate } from '../i18n/translate';
import { Brand } from '../shell/Brand';
import { Preferences } from '../shell/Preferences';
import { ErrorNotice } from '../ui/ErrorNotice';
import { setToken } from './token';

const t = translate({
  token: ['API token', 'API 令牌'],
  hint: ['Ask an admin for one. The first is SIMPOLL_ADMIN_TOKEN.', '请向管理员索取。首个令牌是 SIMPOLL_ADMIN_TOKEN。'],
  remember: ['Stay signed in on this computer', '在此电脑上保持登录'],
  signIn: ['Sign in', '登录'],
  refused: ['The token is wrong, expired or revoked.', '令牌错误、已过期或已吊销。'],
});

interface Values {
  token: string;
  remember?: boolean;
}

export function SignIn({ refused }: { refused?: boolean }) {
  const [form] = Form.useForm<Values>();
  const signIn = useMutation({
    onError: (error) => {
      if (isUnauthenticated(error)) form.setFields([{ name: 'token', errors: [t.refused] }]);
    },
    mutationFn: async ({ token, remember }: Values) => {
      await unwrap(api.GET('/v1/caller', { headers: { Authorization: bearer(token.trim()) } }));
      setToken(token.trim(), remember);
    },
  });
  const wrong = isUnauthenticated(signIn.error);
  return (
    <Layout className="shell">
      <main className="sign-in">
        <Card
          title={<Brand />}
          extra={
            <Flex>
              <Preferences />
            </Flex>
          }
        >
          <div className="stack">
            {refused && signIn.isIdle && <Alert type="warning" showIcon title={t.refused} />}
            {!wrong && <ErrorNotice error={signIn.error} />}
            <Form form={form} layout="vertical" requiredMark={false} onFinish={(values) => signIn.mutate(values)}>
              <Form.Item name="token" label={t.token} extra={t.hint} rules={[{ required: true }]}>
                <Input.Password autoFocus autoComplete="current-password" />
              </Form.Item>
              <Form.Item name="remember" valuePropName="checked">
                <Checkbox>{t.remember}</Checkbox>
              </Form.Item>
              <Button block type="primary" htmlType="submit" loading={signIn.isPending}>
                {t.signIn}
              </Button>
            </Form>
          </div>
        </Card>
      </main>
    </Layout>
  );
}
