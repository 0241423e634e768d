import { Alert, Button } from 'antd';
import { ApiError } from '../api/errors';
import { translate } from '../i18n/translate';

const t = translate({
  retry: ['Try again', '重试'],
  unreachable: ['Control cannot be reached', '无法连接控制服务'],
  failed: ['The server could not answer', '服务端暂时无法处理'],
});

const refusals: Partial<Record<number, string>> = translate({
  400: ['The request was refused', '请求被拒绝'],
  401: ['The token no longer works', '令牌已失效'],
  403: ['Your role does not allow this', '当前角色无此权限'],
  404: ['Not found', '未找到'],
  409: ['That conflicts with what is there already', '与现有数据冲突'],
  413: ['That is too large', '内容过大'],
  429: ['A limit was reached', '已达到上限'],
});

/** Our own words for an error. The server's sentence is the detail. */
export const errorTitle = (error: Error) =>
  error instanceof ApiError ? (refusals[error.status] ?? t.failed) : t.unreachable;

export function ErrorNotice({ error, retry }: { error: Error | null; retry?: () => unknown }) {
  return (
    error && (
      <Alert
        type="error"
        showIcon
        title={errorTitle(error)}
        description={<span className="prose">{error.message}</span>}
        action={
          retry && (
            <Button size="small" onClick={() => retry()}>
              {t.retry}
            </Button>
          )
        }
      />
    )
  );
}
