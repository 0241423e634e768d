import { useQuery } from '@tanstack/react-query';
import { Flex, Typography } from 'antd';
import { useState } from 'react';
import { api, listAll, unwrap, type Schema } from '../api/client';
import { eventTypes } from '../i18n/enums';
import { list } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { AddButton } from '../ui/AddButton';
import { DataTable } from '../ui/DataTable';
import { Detailed } from '../ui/Detailed';
import { EnabledSwitch } from '../ui/EnabledSwitch';
import { Loaded } from '../ui/Loaded';
import { RowAction, RowButton } from '../ui/RowAction';
import { SecretNotice } from './SecretNotice';
import { WebhookDialog } from './WebhookDialog';

const t = translate({
  about: ['Events are pushed to each URL in order, and signed.', '事件按顺序推送到每个地址，并带有签名。'],
  add: ['Add webhook', '添加 Webhook'],
  empty: ['No webhooks yet', '暂无 Webhook'],
  events: ['Events', '事件'],
  allEvents: ['All events', '全部事件'],
  delivery: ['Delivery', '投递情况'],
  failing: (count: number) => [`Failures in a row: ${count}`, `连续失败 ${count} 次`],
  fine: ['No failures', '无失败'],
  deleteEffect: ['Events that it has not been sent are not kept for it.', '尚未投递的事件将不再投递。'],
});

type Webhook = Schema['Webhook'];

export function Webhooks() {
  const [edited, setEdited] = useState<Webhook>();
  const [secret, setSecret] = useState<string>();
  const webhooks = useQuery({
    queryKey: ['webhooks'],
    queryFn: () =>
      listAll(
        (query) => api.GET('/v1/webhooks', { params: { query } }),
        (page) => page.webhooks,
      ),
  });
  return (
    <>
      <Flex justify="space-between" align="center">
        <Typography.Text type="secondary">{t.about}</Typography.Text>
        <AddButton method="CreateWebhook" onClick={() => setEdited({})}>
          {t.add}
        </AddButton>
      </Flex>
      <SecretNotice secret={secret} onClose={() => setSecret(undefined)} />
      <Loaded query={webhooks}>
        {(webhooks) => (
          <DataTable<Webhook>
            rowKey="id"
            dataSource={webhooks}
            empty={t.empty}
            columns={[
              { title: 'URL', className: 'prose', dataIndex: 'url' },
              { title: t.events, render: (_, { types = [] }) => list(types.map(eventTypes.name)) || t.allEvents },
              { title: words.account, className: 'nowrap', render: (_, { account }) => account || words.allAccounts },
              {
                title: t.delivery,
                render: (_, { consecutive_failures, last_error }) => (
                  <Detailed detail={last_error}>
                    {consecutive_failures ? (
                      <Typography.Text type="danger">{t.failing(consecutive_failures)}</Typography.Text>
                    ) : (
                      t.fine
                    )}
                  </Detailed>
                ),
              },
              {
                title: words.enabled,
                render: (_, { id = 0, url, disabled }) => (
                  <EnabledSwitch
                    method="UpdateWebhook"
                    name={url}
                    disabled={disabled}
                    update={(body) => unwrap(api.PATCH('/v1/webhooks/{id}', { params: { path: { id } }, body }))}
                  />
                ),
              },
              {
                align: 'right',
                className: 'nowrap',
                render: (_, { id = 0, ...webhook }) => (
                  <>
                    <RowButton method="UpdateWebhook" onClick={() => setEdited({ id, ...webhook })}>
                      {words.edit}
                    </RowButton>
                    <RowAction
                      method="DeleteWebhook"
                      danger
                      label={words.delete}
                      question={words.confirmDelete(webhook.url ?? '')}
                      consequence={t.deleteEffect}
                      run={() => unwrap(api.DELETE('/v1/webhooks/{id}', { params: { path: { id } } }))}
                    />
                  </>
                ),
              },
            ]}
          />
        )}
      </Loaded>
      {edited && <WebhookDialog webhook={edited} onSecret={setSecret} onClose={() => setEdited(undefined)} />}
    </>
  );
}
