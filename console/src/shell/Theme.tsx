import { App, ConfigProvider, theme, type ThemeConfig } from 'antd';
import english from 'antd/locale/en_US';
import chinese from 'antd/locale/zh_CN';
import { createContext, useEffect, useState, type ReactNode } from 'react';
import { language } from '../i18n/translate';

const storageKey = 'simpoll.theme';

function prefersDark() {
  const chosen = localStorage.getItem(storageKey);
  return chosen ? chosen === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
}

const themeOf = (dark: boolean): ThemeConfig => ({
  algorithm: dark ? theme.darkAlgorithm : theme.defaultAlgorithm,
  token: {
    colorPrimary: dark ? '#4c8dff' : '#2563eb',
    colorInfo: dark ? '#78b0ff' : '#2563eb',
    colorSuccess: dark ? '#3fbf6f' : '#16a34a',
    colorTextDescription: dark ? '#a6a6a6' : '#666',
    colorTextPlaceholder: dark ? '#858585' : '#8c8c8c',
    motion: !matchMedia('(prefers-reduced-motion: reduce)').matches,
    ...(!dark && { colorSuccessBg: '#effaf2', colorSuccessBorder: '#b5e3c4' }),
  },
  components: {
    Layout: { headerBg: dark ? '#141414' : '#fff', headerHeight: 56, headerPadding: '0 max(24px, 50vw - 816px)' },
    Table: dark ? { rowSelectedBg: '#16213a', rowSelectedHoverBg: '#1a2846' } : {},
    Form: { itemMarginBottom: 16 },
  },
});

export const ThemeContext = createContext<{ dark: boolean; toggle?: () => void }>({ dark: false });

export function Theme({ children }: { children: ReactNode }) {
  const [dark, setDark] = useState(prefersDark);
  useEffect(() => {
    document.documentElement.style.colorScheme = dark ? 'dark' : 'light';
  }, [dark]);
  const toggle = () => {
    localStorage.setItem(storageKey, dark ? 'light' : 'dark');
    setDark(!dark);
  };
  return (
    <ThemeContext value={{ dark, toggle }}>
      <ConfigProvider
        theme={themeOf(dark)}
        locale={language === 'en' ? english : chinese}
        button={{ autoInsertSpace: false }}
      >
        <App>{children}</App>
      </ConfigProvider>
    </ThemeContext>
  );
}
