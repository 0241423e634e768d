import { MoonOutlined, SunOutlined } from '@ant-design/icons';
import { Button } from 'antd';
import { use } from 'react';
import { switchLanguage, translate } from '../i18n/translate';
import { ThemeContext } from './Theme';

const t = translate({ otherLanguage: ['中文', 'English'], dark: ['Dark theme', '深色主题'] });

export function Preferences() {
  const { dark, toggle } = use(ThemeContext);
  return (
    <>
      <Button type="text" onClick={switchLanguage}>
        {t.otherLanguage}
      </Button>
      <Button
        type="text"
        aria-label={t.dark}
        aria-pressed={dark}
        icon={dark ? <SunOutlined /> : <MoonOutlined />}
        onClick={toggle}
      />
    </>
  );
}
