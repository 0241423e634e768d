import { Skeleton } from 'antd';
import { lazy, Suspense } from 'react';

export interface ChartProps {
  label: string;
  lines: {
    name: string;
    tone: 'colorPrimary' | 'colorError' | 'colorWarning';
    points: [time: string | undefined, value: number][];
  }[];
  format: (value: number) => string;
  limit?: { name: string; value: number };
  /** Round steps for the value axis, smallest first, where powers of ten are not round. */
  steps?: number[];
}

// The chart library is most of a page's weight, so the page does not wait for it.
const LineChart = lazy(() => import('./LineChart'));

export function Chart(props: ChartProps) {
  return (
    <Suspense fallback={<Skeleton className="chart" active />}>
      <LineChart {...props} />
    </Suspense>
  );
}
