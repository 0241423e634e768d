import { useMutation } from '@tanstack/react-query';
import { App, Form, Modal, type FormInstance } from 'antd';
import { useId, useState, type ReactNode } from 'react';
import { words } from '../i18n/words';
import { ErrorNotice } from './ErrorNotice';
import { clearFieldErrors, showAtFields } from './fieldErrors';
import { useReturnFocus } from './useReturnFocus';

interface Props<Values> {
  title: string;
  form?: FormInstance<Values>;
  initial?: Partial<Values>;
  submit: (values: Values) => Promise<unknown>;
  onClose: () => void;
  okText?: string;
  /** Shown after a success. */
  doneText?: string;
  danger?: boolean;
  blocked?: boolean;
  width?: number;
  children?: ReactNode;
}

/** A form that makes one change. The server judges the values, and its errors appear at their fields. */
export function FormDialog<Values extends object>({
  title,
  initial,
  submit,
  onClose,
  okText = words.save,
  doneText = words.saved,
  danger,
  blocked,
  width,
  children,
  ...props
}: Props<Values>) {
  const id = useId();
  useReturnFocus();
  const [form] = Form.useForm(props.form);
  const { message } = App.useApp();
  const [unplaced, setUnplaced] = useState<Error | null>(null);
  const change = useMutation({
    mutationFn: submit,
    onError: (error) => setUnplaced(showAtFields(form, error) ? null : error),
    onSuccess: () => {
      void message.success(doneText);
      onClose();
    },
  });
  return (
    <Modal
      open
      centered
      title={title}
      width={width}
      mask={{ closable: false }}
      onCancel={onClose}
      okText={okText}
      confirmLoading={change.isPending}
      okButtonProps={{ htmlType: 'submit', form: id, danger, disabled: blocked }}
    >
      <div className="stack">
        <Form
          name={id}
          form={form}
          layout="vertical"
          autoComplete="off"
          initialValues={initial}
          scrollToFirstError={{ block: 'center', focus: true }}
          validateMessages={{ required: words.required }}
          onValuesChange={() => clearFieldErrors(form)}
          onFinish={(values) => {
            if (!change.isPending) change.mutate(values);
          }}
        >
          {children}
        </Form>
        <ErrorNotice error={unplaced} />
      </div>
    </Modal>
  );
}
