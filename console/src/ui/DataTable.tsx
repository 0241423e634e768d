import { Empty, Table, type TableProps } from 'antd';
import type { ReactNode } from 'react';

export function DataTable<Row extends object>({ empty, ...props }: TableProps<Row> & { empty?: ReactNode }) {
  return (
    <Table<Row>
      size="middle"
      pagination={false}
      scroll={{ x: true }}
      locale={{ emptyText: <Empty image={Empty.PRESENTED_IMAGE_SIMPLE} description={empty} /> }}
      {...props}
    />
  );
}
