import { Select } from 'antd';
import type { FilePreview } from '../api/files';
import { translate } from '../i18n/translate';
import { DataTable } from '../ui/DataTable';

const t = translate({ row: ['Row', '行'], readAs: (header: string) => [`Read ${header} as`, `${header} 对应字段`] });

const fields = Object.entries(
  translate({
    ignore: ['Ignored', '忽略'],
    iccid: ['ICCID', 'ICCID'],
    msisdn: ['MSISDN', 'MSISDN'],
    account: ['Account', '账户'],
    category: ['Category', '分类'],
    usage_limit_bytes: ['Usage limit', '流量上限'],
    polling_enabled: ['Polling on', '启用轮询'],
    status: ['Status', '卡状态'],
    used_bytes: ['Usage', '已用流量'],
    realname: ['Real name', '实名'],
  }),
).map(([value, label]) => ({ value, label }));

/** The top of the file as the server decoded it, with the field that each column will fill. */
export function ImportPreview({
  preview,
  onMap,
}: {
  preview: FilePreview;
  onMap: (columns: Record<string, string>) => void;
}) {
  type Row = FilePreview['rows'][number];
  // A field takes one column, so the one that had it lets go.
  const map = (header: string, field: string) => {
    const former = preview.columns.find((column) => column.field === field);
    onMap({ ...(former && { [former.header]: 'ignore' }), [header]: field });
  };
  const columns = preview.columns.map(({ header, field }, index) => ({
    className: 'nowrap',
    title: (
      <>
        <div>{header}</div>
        <Select
          size="small"
          style={{ minWidth: 110, fontWeight: 'normal' }}
          aria-label={t.readAs(header)}
          disabled={!header}
          popupMatchSelectWidth={false}
          options={fields}
          value={field || 'ignore'}
          onChange={(next) => map(header, next)}
        />
      </>
    ),
    render: (_: unknown, row: Row) => row.cells[index],
  }));
  return (
    <DataTable<Row>
      size="small"
      rowKey="row"
      dataSource={preview.rows.slice(0, 4)}
      columns={[{ title: t.row, dataIndex: 'row', width: 56 }, ...columns]}
    />
  );
}
