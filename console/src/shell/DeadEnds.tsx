import { Button, Result } from 'antd';
import { Link } from 'react-router';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';

const t = translate({
  notFound: ['There is no such page', '页面不存在'],
  crashed: ['This page could not be shown', '页面无法显示'],
  why: ['Control may be out of reach, or may have been upgraded.', '控制服务可能无法访问，或刚刚升级。'],
  reload: ['Reload', '重新加载'],
});

export function NotFound() {
  return <Result title={t.notFound} extra={<Link to="/">{words.overview}</Link>} />;
}

export function Crashed() {
  return (
    <Result
      status="error"
      title={t.crashed}
      subTitle={t.why}
      extra={<Button onClick={() => location.reload()}>{t.reload}</Button>}
    />
  );
}
