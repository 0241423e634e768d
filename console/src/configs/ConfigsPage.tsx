import { Tag, Typography } from 'antd';
import { useState } from 'react';
import { api, unwrap, type Schema } from '../api/client';
import { useConfigs } from '../api/queries';
import { cardConditions } from '../i18n/enums';
import { duration } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { AddButton } from '../ui/AddButton';
import { DataTable } from '../ui/DataTable';
import { EnabledSwitch } from '../ui/EnabledSwitch';
import { Loaded } from '../ui/Loaded';
import { Page } from '../ui/Page';
import { RowAction, RowButton } from '../ui/RowAction';
import { ConfigDialog } from './ConfigDialog';
import { intervals } from './intervals';

const t = translate({
  about: [
    'For each check, the first matching config that sets an interval wins.',
    '每个检查项采用最靠前的、匹配且设置了间隔的配置。',
  ],
  add: ['Add config', '添加配置'],
  priority: ['Priority', '优先级'],
  matches: ['Matches', '匹配条件'],
  everyCard: ['Every card', '全部卡'],
  empty: ['With no config, cards are checked only on request', '没有配置时，仅在请求时检查'],
  deleteEffect: ['Its cards take the next matching config’s intervals.', '相关的卡将改用下一个匹配配置的间隔。'],
});

type Config = Schema['PollingConfig'];

export default function ConfigsPage() {
  const [edited, setEdited] = useState<Config>();
  return (
    <Page
      title={words.configs}
      about={t.about}
      actions={
        <AddButton method="CreatePollingConfig" onClick={() => setEdited({ priority: 10 })}>
          {t.add}
        </AddButton>
      }
    >
      <Loaded query={useConfigs()}>
        {(configs) => (
          <DataTable<Config>
            rowKey="id"
            dataSource={configs}
            empty={t.empty}
            columns={[
              { title: t.priority, dataIndex: 'priority', width: 90 },
              {
                title: words.name,
                render: (_, { name, id = 0 }) => (
                  <>
                    {name} <span className="detail">#{id}</span>
                  </>
                ),
              },
              { title: t.matches, render: (_, config) => <Conditions config={config} /> },
              ...intervals.map(({ field, label }) => ({
                title: label,
                className: 'nowrap',
                render: (_: unknown, config: Config) =>
                  config[field] ? duration(config[field], 4) : <Typography.Text type="secondary">—</Typography.Text>,
              })),
              {
                title: words.enabled,
                render: (_, { id = 0, name, disabled }) => (
                  <EnabledSwitch
                    method="UpdatePollingConfig"
                    name={name}
                    disabled={disabled}
                    update={(body) => unwrap(api.PATCH('/v1/polling-configs/{id}', { params: { path: { id } }, body }))}
                  />
                ),
              },
              {
                align: 'right',
                className: 'nowrap',
                render: (_, { id = 0, ...config }) => (
                  <>
                    <RowButton method="UpdatePollingConfig" onClick={() => setEdited({ id, ...config })}>
                      {words.edit}
                    </RowButton>
                    <RowAction
                      method="DeletePollingConfig"
                      danger
                      label={words.delete}
                      question={words.confirmDelete(config.name || `#${id}`)}
                      consequence={t.deleteEffect}
                      run={() => unwrap(api.DELETE('/v1/polling-configs/{id}', { params: { path: { id } } }))}
                    />
                  </>
                ),
              },
            ]}
          />
        )}
      </Loaded>
      {edited && <ConfigDialog config={edited} onClose={() => setEdited(undefined)} />}
    </Page>
  );
}

function Conditions({ config: { card_condition, account, category } }: { config: Config }) {
  const condition = cardConditions.parse(card_condition);
  if (!condition && !account && !category) return t.everyCard;
  return (
    <span className="tags">
      {condition && <Tag>{cardConditions.name(condition)}</Tag>}
      {account && (
        <Tag>
          {words.account}: {account}
        </Tag>
      )}
      {category && (
        <Tag>
          {words.category}: {category}
        </Tag>
      )}
    </span>
  );
}
