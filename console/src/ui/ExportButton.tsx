import { DownloadOutlined } from '@ant-design/icons';
import { Button, Dropdown } from 'antd';
import { download, type exportPaths } from '../api/files';
import { translate } from '../i18n/translate';
import { useAction } from './useAction';

const t = translate({ export: ['Export', '导出'] });

const formats = [
  { key: 'csv', label: 'CSV' },
  { key: 'xlsx', label: 'Excel (xlsx)' },
];

export function ExportButton({ what, filter }: { what: keyof typeof exportPaths; filter: object }) {
  const save = useAction((format: string) => download(what, format, filter));
  return (
    <Dropdown trigger={['click']} autoFocus menu={{ items: formats, onClick: ({ key }) => save.mutate(key) }}>
      <Button icon={<DownloadOutlined aria-hidden />} loading={save.isPending}>
        {t.export}
      </Button>
    </Dropdown>
  );
}
