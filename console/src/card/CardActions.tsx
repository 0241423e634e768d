import { Button, Form, Input } from 'antd';
import { useState } from 'react';
import { api, unwrap, type Card } from '../api/client';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { useCan } from '../session/caller';
import { FormDialog } from '../ui/FormDialog';
import { EditCardDialog } from './EditCardDialog';

const t = translate({
  stop: (iccid: string) => [`Stop ${iccid}?`, `将 ${iccid} 停机？`],
  resume: (iccid: string) => [`Resume ${iccid}?`, `将 ${iccid} 复机？`],
  accepted: ['Accepted. The timeline shows how it ends.', '已受理，结果见时间线。'],
});

export function CardActions({ card, checking, onCheck }: { card: Card; checking: boolean; onCheck: () => void }) {
  const can = useCan();
  const [dialog, setDialog] = useState<'edit' | 'stop' | 'resume'>();
  const close = () => setDialog(undefined);
  const { iccid = '' } = card;
  return (
    <>
      {can('UpdateCard') && <Button onClick={() => setDialog('edit')}>{words.edit}</Button>}
      {can('StopCard') && (
        <Button danger onClick={() => setDialog('stop')}>
          {words.stop}
        </Button>
      )}
      {can('ResumeCard') && <Button onClick={() => setDialog('resume')}>{words.resume}</Button>}
      {can('RequestCheck') && (
        <Button type="primary" loading={checking} onClick={onCheck}>
          {words.checkNow}
        </Button>
      )}
      {dialog === 'edit' && <EditCardDialog card={card} onClose={close} />}
      {dialog && dialog !== 'edit' && (
        <FormDialog<{ reason?: string }>
          title={t[dialog](iccid)}
          okText={words[dialog]}
          doneText={t.accepted}
          danger={dialog === 'stop'}
          onClose={close}
          submit={(body) => unwrap(api.POST(`/v1/iot-cards/{iccid}:${dialog}`, { params: { path: { iccid } }, body }))}
        >
          <Form.Item name="reason" label={words.reason}>
            <Input autoFocus />
          </Form.Item>
        </FormDialog>
      )}
    </>
  );
}
