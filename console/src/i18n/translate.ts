export type Language = 'en' | 'zh-CN';

const storageKey = 'simpoll.language';

/** Fixed for the life of the page, so that words can be plain constants. */
export const language: Language = (localStorage.getItem(storageKey) ?? navigator.language).startsWith('zh')
  ? 'zh-CN'
  : 'en';

export function switchLanguage() {
  localStorage.setItem(storageKey, language === 'en' ? 'zh-CN' : 'en');
  location.reload();
}

/** Words in every language. Leaving one out fails the type check. */
export type Phrase = readonly [english: string, chinese: string];
type Entry = Phrase | ((...values: never[]) => Phrase);
type Translated<T> = {
  [K in keyof T]: T[K] extends (...values: infer V) => Phrase ? (...values: V) => string : string;
};

const pick = ([english, chinese]: Phrase) => (language === 'en' ? english : chinese);

export function translate<T extends Record<string, Entry>>(entries: T): Translated<T> {
  const translated = Object.entries(entries).map(([key, entry]) => [
    key,
    typeof entry === 'function' ? (...values: never[]) => pick(entry(...values)) : pick(entry),
  ]);
  return Object.fromEntries(translated) as Translated<T>;
}
