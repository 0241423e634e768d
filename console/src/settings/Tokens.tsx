import { useQuery } from '@tanstack/react-query';
import { Flex, Tag, Typography } from 'antd';
import { useState } from 'react';
import { api, listAll, unwrap, type Schema } from '../api/client';
import { roles } from '../i18n/enums';
import { list } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { AddButton } from '../ui/AddButton';
import { DataTable } from '../ui/DataTable';
import { Loaded } from '../ui/Loaded';
import { RowAction } from '../ui/RowAction';
import { Time } from '../ui/Time';
import { SecretNotice } from './SecretNotice';
import { TokenDialog } from './TokenDialog';

const t = translate({
  about: [
    'Give each person and each backend a token of its own. The audit log shows its name.',
    '请为每个人和每个业务系统分别创建令牌，审计日志会记录令牌名称。',
  ],
  add: ['Add token', '添加令牌'],
  empty: ['No tokens yet, besides the first admin’s', '除初始管理员令牌外，暂无令牌'],
  role: ['Role', '角色'],
  created: ['Created', '创建时间'],
  expires: ['Expires', '过期时间'],
  never: ['Never', '永不过期'],
  revoke: ['Revoke', '吊销'],
  revoked: ['Revoked', '已吊销'],
  confirmRevoke: (name: string) => [`Revoke ${name}?`, `吊销 ${name}？`],
  revokeEffect: ['It stops working at once, for good.', '令牌将立即永久失效。'],
});

export function Tokens() {
  const [adding, setAdding] = useState(false);
  const [secret, setSecret] = useState<string>();
  const tokens = useQuery({
    queryKey: ['tokens'],
    queryFn: () =>
      listAll(
        (query) => api.GET('/v1/tokens', { params: { query } }),
        (page) => page.tokens,
      ),
  });
  return (
    <>
      <Flex justify="space-between" align="center">
        <Typography.Text type="secondary">{t.about}</Typography.Text>
        <AddButton method="CreateToken" onClick={() => setAdding(true)}>
          {t.add}
        </AddButton>
      </Flex>
      <SecretNotice secret={secret} onClose={() => setSecret(undefined)} />
      <Loaded query={tokens}>
        {(tokens) => (
          <DataTable<Schema['Token']>
            rowKey="id"
            dataSource={tokens}
            empty={t.empty}
            columns={[
              { title: words.name, dataIndex: 'name' },
              { title: t.role, render: (_, token) => roles.name(token.role) },
              { title: words.accounts, render: (_, { accounts = [] }) => list(accounts) || words.allAccounts },
              { title: t.created, render: (_, token) => <Time at={token.created_at} /> },
              { title: t.expires, render: (_, token) => <Time at={token.expires_at} otherwise={t.never} /> },
              {
                align: 'right',
                render: (_, { id = 0, name = '', revoked_at }) =>
                  revoked_at ? (
                    <Tag>{t.revoked}</Tag>
                  ) : (
                    <RowAction
                      method="RevokeToken"
                      danger
                      label={t.revoke}
                      question={t.confirmRevoke(name)}
                      consequence={t.revokeEffect}
                      run={() => unwrap(api.DELETE('/v1/tokens/{id}', { params: { path: { id } } }))}
                    />
                  ),
              },
            ]}
          />
        )}
      </Loaded>
      {adding && <TokenDialog title={t.add} onSecret={setSecret} onClose={() => setAdding(false)} />}
    </>
  );
}
