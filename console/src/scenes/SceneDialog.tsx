import { Checkbox, Form, Input } from 'antd';
import { api, unwrap, type Schema } from '../api/client';
import { checkTypes } from '../i18n/enums';
import { words } from '../i18n/words';
import { FormDialog } from '../ui/FormDialog';
import { DurationInput } from '../ui/inputs';
import { t } from './words';

type Scene = Schema['CheckScene'];

export function SceneDialog({ edited, onClose }: { edited: Scene; onClose: () => void }) {
  const save = ({ scene = '', ...body }: Scene) =>
    unwrap(
      edited.scene
        ? api.PATCH('/v1/polling-check-scenes/{scene}', { params: { path: { scene } }, body })
        : api.POST('/v1/polling-check-scenes', { body: { scene, ...body } }),
    );
  return (
    <FormDialog title={edited.scene ? t.edit : t.add} width={600} initial={edited} submit={save} onClose={onClose}>
      <Form.Item name="scene" label={words.name} rules={[{ required: true }]}>
        <Input autoFocus disabled={!!edited.scene} />
      </Form.Item>
      {!edited.preset && (
        <Form.Item name="description" label={t.description}>
          <Input />
        </Form.Item>
      )}
      <Form.Item name="checks" label={words.checks} rules={[{ required: true }]}>
        <Checkbox.Group options={checkTypes.options} />
      </Form.Item>
      <div className="fields">
        <Form.Item name="confirm_delay_seconds" label={t.confirmation} extra={t.confirmationHint}>
          <DurationInput placeholder={words.none} />
        </Form.Item>
        <Form.Item name="cooldown_seconds" label={t.cooldown} extra={t.cooldownHint}>
          <DurationInput placeholder={words.none} />
        </Form.Item>
      </div>
    </FormDialog>
  );
}
