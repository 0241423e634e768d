/**
 * Gives the page's nonce to each style sheet that our scripts create. Ant Design has a setting
 * for this, but its scroll lock and its scrollbar probe do not read it.
 */
export function signStyleSheets() {
  const nonce = document.querySelector<HTMLElement>('meta[property="csp-nonce"]')?.nonce;
  const create = document.createElement.bind(document);
  Object.assign(document, {
    createElement(tag: string, options?: ElementCreationOptions) {
      const element = create(tag, options);
      if (tag === 'style') element.nonce = nonce;
      return element;
    },
  });
}
