import { App, Button } from 'antd';
import type { ReactNode } from 'react';
import { useCan, type Method } from '../session/caller';
import { useAction } from './useAction';

interface LinkProps {
  method: Method;
  onClick: () => void;
  danger?: boolean;
  loading?: boolean;
  children: ReactNode;
}

/** A small button, shown only to those who may call its method. */
export function RowButton({ method, ...props }: LinkProps) {
  return useCan()(method) && <Button type="link" size="small" {...props} />;
}

interface Props {
  method: Method;
  label: string;
  run: () => Promise<unknown>;
  question?: string;
  consequence?: string;
  danger?: boolean;
}

/** A RowButton that makes a call, after its question if it has one. */
export function RowAction({ method, label, run, question, consequence, danger }: Props) {
  const { modal } = App.useApp();
  const action = useAction(run);
  const start = () => action.mutate();
  const ask = () =>
    modal.confirm({ title: question, content: consequence, okText: label, okButtonProps: { danger }, onOk: start });
  return (
    <RowButton method={method} danger={danger} loading={action.isPending} onClick={question ? ask : start}>
      {label}
    </RowButton>
  );
}
