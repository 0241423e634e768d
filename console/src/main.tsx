import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { language } from './i18n/translate';
import { takeTokenFromAddress } from './session/token';
import { Root } from './shell/Root';
import { signStyleSheets } from './shell/nonce';
import './shell/styles.css';

signStyleSheets();
takeTokenFromAddress();
window.addEventListener('hashchange', takeTokenFromAddress);
document.documentElement.lang = language;

const root = document.getElementById('root');
if (root)
  createRoot(root).render(
    <StrictMode>
      <Root />
    </StrictMode>,
  );
