import { useQuery } from '@tanstack/react-query';
import { Form, Input, Typography } from 'antd';
import { useState } from 'react';
import { api, listAll, unwrap, type Schema } from '../api/client';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { DataTable } from '../ui/DataTable';
import { Detailed } from '../ui/Detailed';
import { FormDialog } from '../ui/FormDialog';
import { Loaded } from '../ui/Loaded';
import { RowAction, RowButton } from '../ui/RowAction';
import { meaningOf, rangeOf, withUnit } from './meanings';
import { modeKey, ModeSwitch } from './ModeSwitch';

const t = translate({
  setting: ['Setting', '配置项'],
  value: ['Value', '当前值'],
  range: ['Range', '取值范围'],
  reset: ['Reset', '恢复默认'],
  byDefault: (value: string) => [`default ${value}`, `默认 ${value}`],
  confirmReset: (value: string) => [`Go back to ${value}?`, `恢复为 ${value}？`],
});

type Config = Schema['SystemConfig'];

export function SystemConfigs() {
  const [edited, setEdited] = useState<Config>();
  const configs = useQuery({
    queryKey: ['system-configs'],
    queryFn: () =>
      listAll(
        (query) => api.GET('/v1/system-configs', { params: { query } }),
        (page) => page.system_configs,
      ),
  });
  return (
    <Loaded query={configs}>
      {(configs) => (
        <>
          <ModeSwitch legacy={configs.some(({ key, value }) => key === modeKey && value === 'legacy')} />
          <DataTable<Config>
            size="small"
            rowKey="key"
            dataSource={configs.filter(({ key }) => key !== modeKey)}
            columns={[
              { title: t.setting, render: (_, config) => <Detailed detail={config.key}>{meaningOf(config)}</Detailed> },
              {
                title: t.value,
                render: (_, { key, value, default_value }) => (
                  <Detailed detail={value !== default_value && t.byDefault(withUnit(key, default_value))}>
                    <Typography.Text strong={value !== default_value}>{withUnit(key, value)}</Typography.Text>
                  </Detailed>
                ),
              },
              {
                title: t.range,
                render: (_, config) => <Typography.Text type="secondary">{rangeOf(config)}</Typography.Text>,
              },
              {
                align: 'right',
                className: 'nowrap',
                render: (_, config) => {
                  const { key = '', value, default_value = '' } = config;
                  return (
                    <>
                      {value !== default_value && (
                        <RowAction
                          method="ResetSystemConfig"
                          label={t.reset}
                          question={t.confirmReset(withUnit(key, default_value))}
                          consequence={meaningOf(config)}
                          run={() => unwrap(api.DELETE('/v1/system-configs/{key}', { params: { path: { key } } }))}
                        />
                      )}
                      <RowButton method="SetSystemConfig" onClick={() => setEdited(config)}>
                        {words.edit}
                      </RowButton>
                    </>
                  );
                },
              },
            ]}
          />
          {edited && <ValueDialog config={edited} onClose={() => setEdited(undefined)} />}
        </>
      )}
    </Loaded>
  );
}

function ValueDialog({ config, onClose }: { config: Config; onClose: () => void }) {
  const { key = '' } = config;
  return (
    <FormDialog<Schema['SetSystemConfigBody']>
      title={key}
      initial={config}
      onClose={onClose}
      submit={(body) => unwrap(api.PUT('/v1/system-configs/{key}', { params: { path: { key } }, body }))}
    >
      <Form.Item name="value" label={meaningOf(config)} extra={rangeOf(config)}>
        <Input autoFocus />
      </Form.Item>
    </FormDialog>
  );
}
