import { InboxOutlined } from '@ant-design/icons';
import { useMutation, useQuery } from '@tanstack/react-query';
import { Button, Modal, Upload } from 'antd';
import { useState } from 'react';
import { importCards, type ImportOptions } from '../api/files';
import { bytes } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { Detailed } from '../ui/Detailed';
import { ErrorNotice } from '../ui/ErrorNotice';
import { useReturnFocus } from '../ui/useReturnFocus';
import { ImportFields } from './ImportFields';
import { ImportOutcome } from './ImportOutcome';
import { ImportPreview } from './ImportPreview';
import { ImportProgress } from './ImportProgress';

const t = translate({
  drop: ['Drop a CSV or Excel file here, or choose one', '将 CSV 或 Excel 文件拖到此处，或点击选择'],
  columns: [
    'Only an ICCID column is needed. Nothing changes until you confirm.',
    '只需包含 ICCID 列。确认前不会改动任何数据。',
  ],
  import: ['Import', '导入'],
  done: ['Done', '完成'],
});

export function ImportDialog({ account, onClose }: { account?: string; onClose: () => void }) {
  const [chosen, setChosen] = useState<{ file: File; at: number }>();
  const [options, setOptions] = useState<ImportOptions>({ account });
  const [sent, setSent] = useState(0);
  useReturnFocus();
  const { skip_bad_rows, ...reading } = options;
  const trial = useQuery({
    queryKey: ['import', chosen?.at, reading],
    queryFn: ({ signal }) => (chosen ? importCards(chosen.file, { ...reading, dry_run: true }, setSent, signal) : null),
    staleTime: 'static',
    refetchInterval: false,
    gcTime: 0,
  });
  const store = useMutation({ mutationFn: (file: File) => importCards(file, options, setSent) });
  const choose = (file: File) => {
    setChosen({ file, at: Date.now() });
    setOptions({ ...options, columns: {} });
    store.reset();
    return false; // Upload sends nothing by itself.
  };
  const found = trial.data;
  const ready = found && found.created + found.updated > 0 && (found.bad_rows === 0 || skip_bad_rows);
  const outcome = store.data ?? found;
  const footer = store.data?.applied ? (
    <Button type="primary" onClick={onClose}>
      {t.done}
    </Button>
  ) : (
    <>
      <Button disabled={store.isPending} onClick={onClose}>
        {words.cancel}
      </Button>
      <Button
        type="primary"
        disabled={!ready}
        loading={store.isPending}
        onClick={() => chosen && store.mutate(chosen.file)}
      >
        {t.import}
      </Button>
    </>
  );
  return (
    <Modal
      open
      centered
      width={860}
      title={words.importCards}
      footer={footer}
      mask={{ closable: false }}
      closable={!store.isPending}
      keyboard={!store.isPending}
      onCancel={onClose}
    >
      <div className="stack">
        {!store.data?.applied && (
          <>
            <Upload.Dragger showUploadList={false} disabled={store.isPending} beforeUpload={choose}>
              <InboxOutlined aria-hidden style={{ fontSize: 28 }} />
              <Detailed detail={chosen ? bytes(chosen.file.size) : t.columns}>{chosen?.file.name ?? t.drop}</Detailed>
            </Upload.Dragger>
            <ImportFields options={options} disabled={store.isPending} onChange={setOptions} />
            {found?.preview && (
              <ImportPreview
                preview={found.preview}
                onMap={(columns) => setOptions({ ...options, columns: { ...options.columns, ...columns } })}
              />
            )}
          </>
        )}
        {chosen && trial.isFetching && <ImportProgress sent={sent} />}
        {store.isPending && <ImportProgress sent={sent} adding={found?.created} />}
        <ErrorNotice error={store.error ?? trial.error} />
        {outcome && !store.isPending && <ImportOutcome result={outcome} />}
      </div>
    </Modal>
  );
}
