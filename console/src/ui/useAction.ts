import { useMutation } from '@tanstack/react-query';
import { App } from 'antd';
import { errorTitle } from './ErrorNotice';

/** A change that has no form to show its error in. */
export function useAction<Input = void>(run: (input: Input) => Promise<unknown>) {
  const { notification } = App.useApp();
  return useMutation({
    mutationFn: run,
    onError: (error) => notification.error({ title: errorTitle(error), description: error.message }),
  });
}
