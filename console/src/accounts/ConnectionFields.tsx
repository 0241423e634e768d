import { Form, Input, InputNumber, Select } from 'antd';
import type { Schema } from '../api/client';
import { translate } from '../i18n/translate';

const t = translate({
  id: ['Account ID', '账户 ID'],
  idHint: ['Your own name for it. It cannot be changed.', '自定义名称，创建后不可修改。'],
  connector: ['Connector', '连接器'],
  experimental: [' (experimental)', '（实验性）'],
  baseUrl: ['Base URL', '接口地址'],
  baseUrlHint: ['Changing it needs the credentials again.', '修改地址需重新填写凭据。'],
  kept: ['Unchanged', '保持不变'],
  qps: ['Calls a second', '每秒调用数'],
  qpsHint: ['The limit in your contract. It is never exceeded.', '合同约定的上限，绝不会超出。'],
  batchSize: ['Cards in one call', '每次调用卡数'],
});

const titles: Partial<Record<string, string>> = translate({
  http: ['HTTP gateway', 'HTTP 网关'],
  onelink: ['China Mobile OneLink v5', '中国移动 OneLink v5'],
  unicom: ['China Unicom Yanfei CMP', '中国联通雁飞 CMP'],
  telecom: ['China Telecom 5G CMP', '中国电信 5G CMP'],
});

export function ConnectionFields({ connectors, existing }: { connectors: Schema['Connector'][]; existing: boolean }) {
  const form = Form.useFormInstance<Schema['CarrierAccount']>();
  const chosen = Form.useWatch('connector', form);
  const connectorOf = (name?: string) => connectors.find((connector) => connector.name === name);
  const takeDefaults = (name: string) => {
    const id: unknown = form.getFieldValue('id');
    // The select keeps its place, and so the keyboard's focus.
    const others = Object.keys(form.getFieldsValue()).filter((field) => field !== 'connector');
    form.setFieldsValue({
      ...Object.fromEntries(others.map((field) => [field, undefined])),
      ...connectorOf(name)?.defaults,
      connector: name,
      id: id as string,
    });
  };
  const options = connectors.map(({ name = '', title = '', experimental }) => ({
    value: name,
    label: (titles[name] ?? title) + (experimental ? t.experimental : ''),
  }));
  return (
    <div className="fields">
      <Form.Item name="id" label={t.id} extra={t.idHint} rules={[{ required: true }]}>
        <Input autoFocus disabled={existing} />
      </Form.Item>
      <Form.Item name="connector" label={t.connector} rules={[{ required: true }]}>
        <Select disabled={existing} options={options} onChange={takeDefaults} />
      </Form.Item>
      <Form.Item
        className="wide"
        name="base_url"
        label={t.baseUrl}
        extra={existing && t.baseUrlHint}
        rules={[{ required: true }]}
      >
        <Input placeholder="https://" />
      </Form.Item>
      {connectorOf(chosen)?.credentials?.map(({ name = '', description, optional }, _, all) => (
        <Form.Item
          key={name}
          className={all.length === 1 ? 'wide' : undefined}
          name={['credentials', name]}
          label={name}
          extra={description}
          rules={[{ required: !existing && !optional }]}
        >
          <Input.Password autoComplete="new-password" placeholder={existing ? t.kept : undefined} />
        </Form.Item>
      ))}
      <Form.Item style={{ gridColumn: 1 }} name="qps" label={t.qps} extra={t.qpsHint} rules={[{ required: true }]}>
        <InputNumber />
      </Form.Item>
      <Form.Item name="batch_size" label={t.batchSize}>
        <InputNumber precision={0} />
      </Form.Item>
    </div>
  );
}
