import { Progress, theme } from 'antd';

interface Props {
  label: string;
  share: number;
  /** Whether a full bar is bad news. */ warns?: boolean;
}

export function Meter({ label, share, warns }: Props) {
  const { token } = theme.useToken();
  const warning = share >= 1 ? token.colorError : token.colorWarning;
  return (
    <div style={{ minWidth: 110, width: 'fit-content' }}>
      <div className="nowrap">{label}</div>
      <Progress
        aria-label={label}
        percent={share * 100}
        showInfo={false}
        size={{ height: 4 }}
        style={{ display: 'block', lineHeight: 0, marginTop: 3 }}
        strokeColor={warns && share >= 0.8 ? warning : token.colorPrimary}
      />
    </div>
  );
}
