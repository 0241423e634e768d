import { Alert } from 'antd';
import type { ImportResult } from '../api/files';
import { number } from '../i18n/format';
import { translate } from '../i18n/translate';
import { DataTable } from '../ui/DataTable';

const t = translate({
  would: (created: string, updated: string) => [
    `Ready to add ${created} and update ${updated}.`,
    `将新增 ${created} 张，更新 ${updated} 张。`,
  ],
  did: (created: string, updated: string) => [
    `Added ${created} and updated ${updated}.`,
    `已新增 ${created} 张，更新 ${updated} 张。`,
  ],
  bad: (count: string) => [
    `Bad rows: ${count}. Correct the file, or skip them.`,
    `有 ${count} 行错误，请修正文件或选择跳过。`,
  ],
  skipped: (count: string) => [`Bad rows skipped: ${count}.`, `已跳过 ${count} 行错误。`],
  row: (row: number) => [`Row ${row}`, `第 ${row} 行`],
});

export function ImportOutcome({ result: { applied, created, updated, bad_rows, errors } }: { result: ImportResult }) {
  const good = applied ? 'success' : 'info';
  return (
    <>
      <Alert
        showIcon
        type={bad_rows && !applied ? 'warning' : good}
        title={`${(applied ? t.did : t.would)(number(created), number(updated))} ${bad_rows ? (applied ? t.skipped : t.bad)(number(bad_rows)) : ''}`}
      />
      {errors.length > 0 && (
        <DataTable
          size="small"
          showHeader={false}
          rowKey={({ row, message }) => `${row} ${message}`}
          dataSource={errors}
          pagination={{ pageSize: 5, hideOnSinglePage: true, showSizeChanger: false }}
          columns={[
            { className: 'nowrap', width: 100, render: (_, { row }) => t.row(row) },
            { className: 'prose', dataIndex: 'message' },
          ]}
        />
      )}
    </>
  );
}
