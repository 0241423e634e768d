import { language, translate } from './translate';

/** The API sends 64-bit numbers as strings. */
export type Numeric = number | string | undefined;

export const sum = (values: Numeric[] = []) => values.reduce<number>((total, value) => total + Number(value ?? 0), 0);

export const number = (value: Numeric, maximumFractionDigits = 1) =>
  Number(value ?? 0).toLocaleString(language, { maximumFractionDigits });

export const rate = (perSecond = 0) => number(perSecond, perSecond < 0.1 ? 3 : 1);

export const percent = (share = 0) => `${number(share * 100, share < 0.1 ? 1 : 0)}%`;

export const list = (items: string[]) => items.join(language === 'en' ? ', ' : '、');

/** Joins the parts that are there. */
export const dotted = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join(' · ');

const byteUnits = ['B', 'KB', 'MB', 'GB', 'TB'];

export function bytes(value: Numeric) {
  const size = Number(value ?? 0);
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), byteUnits.length - 1);
  return `${number(size / 1024 ** power)} ${byteUnits[power] ?? ''}`;
}

const t = translate({
  day: ['d', '天'],
  hour: ['h', '小时'],
  minute: ['min', '分钟'],
  second: ['s', '秒'],
  now: ['just now', '刚刚'],
  ago: (span: string) => [`${span} ago`, `${span}前`],
  ahead: (span: string) => [`in ${span}`, `${span}后`],
});

export const timeUnits = [
  { value: 86400, label: t.day },
  { value: 3600, label: t.hour },
  { value: 60, label: t.minute },
  { value: 1, label: t.second },
];

/** Words a span by its largest units, such as "1 h 30 min". */
export function duration(seconds = 0, units = 2) {
  let left = Math.round(seconds);
  const parts = timeUnits
    .filter((unit) => unit.value <= left)
    .slice(0, units)
    .flatMap((unit) => {
      const count = Math.floor(left / unit.value);
      left %= unit.value;
      return count ? [`${count} ${unit.label}`] : [];
    });
  return parts.join(' ') || `0 ${t.second}`;
}

export function relativeTime(time: string, now: number) {
  const seconds = (now - Date.parse(time)) / 1000;
  if (Math.abs(seconds) < 2) return t.now;
  return (seconds > 0 ? t.ago : t.ahead)(duration(Math.abs(seconds), 1));
}

const localTimeFormat = new Intl.DateTimeFormat(language, {
  dateStyle: 'medium',
  timeStyle: 'medium',
  hourCycle: 'h23',
});

export const localTime = (time?: string) => (time ? localTimeFormat.format(new Date(time)) : '—');
