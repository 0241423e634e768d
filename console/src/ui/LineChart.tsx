import { theme, type GlobalToken } from 'antd';
import { LineChart as Lines } from 'echarts/charts';
import { GridComponent, LegendComponent, MarkLineComponent, TooltipComponent } from 'echarts/components';
import * as echarts from 'echarts/core';
import { CanvasRenderer } from 'echarts/renderers';
import { useEffect, useRef } from 'react';
import type { ChartProps } from './Chart';

echarts.use([Lines, GridComponent, LegendComponent, MarkLineComponent, TooltipComponent, CanvasRenderer]);

function optionOf({ lines, format, limit, steps }: ChartProps, token: GlobalToken): echarts.EChartsCoreOption {
  const color = token.colorTextSecondary;
  const top = Math.max(limit?.value ?? 0, ...lines.flatMap((line) => line.points.map(([, value]) => value)));
  const step = steps?.find((step) => step * 5 >= top);
  const markLine = limit && {
    silent: true,
    symbol: 'none',
    lineStyle: { color, type: 'dashed' },
    label: { color, position: 'insideEndTop', formatter: () => `${limit.name} ${format(limit.value)}` },
    data: [{ yAxis: limit.value }],
  };
  return {
    animation: false,
    textStyle: { fontFamily: token.fontFamily },
    grid: { left: 4, right: 12, top: 36, bottom: 4 },
    legend: {
      top: 0,
      left: 0,
      icon: 'roundRect',
      itemHeight: 4,
      itemWidth: 14,
      textStyle: { color },
      data: lines.map((line) => line.name),
    },
    // Drawn on the canvas: the other kind of tooltip is made of markup.
    tooltip: {
      trigger: 'axis',
      renderMode: 'richText',
      valueFormatter: format,
      backgroundColor: token.colorBgElevated,
      textStyle: { color: token.colorText },
    },
    xAxis: {
      type: 'time',
      splitNumber: 4,
      axisLabel: { color, hideOverlap: true },
      axisLine: { lineStyle: { color: token.colorBorder } },
    },
    yAxis: {
      type: 'value',
      splitNumber: 4,
      interval: step,
      max: step && step * (Math.floor(top / step) + 1),
      minInterval: limit ? 0 : 1,
      axisLabel: { color, formatter: format },
      splitLine: { lineStyle: { color: token.colorSplit } },
    },
    series: [
      ...lines.map(({ name, tone, points }, index) => ({
        type: 'line',
        name,
        data: points,
        color: token[tone],
        showSymbol: points.length < 10,
        z: 10 - index,
        lineStyle: { width: 1.5, opacity: index === 0 || points.some(([, value]) => value > 0) ? 1 : 0 },
        areaStyle: index === 0 ? { opacity: 0.08 } : undefined,
      })),
      // A mark does not stretch the axis to itself, so an unseen point does.
      {
        type: 'line',
        symbol: 'none',
        tooltip: { show: false },
        markLine,
        data: limit ? [[lines[0]?.points[0]?.[0], limit.value]] : [],
      },
    ],
  };
}

export default function LineChart(props: ChartProps) {
  const { token } = theme.useToken();
  const box = useRef<HTMLDivElement>(null);
  const chart = useRef<echarts.ECharts>(null);
  useEffect(() => {
    if (!box.current) return;
    const created = (chart.current = echarts.init(box.current));
    const observer = new ResizeObserver(() => created.resize());
    observer.observe(box.current);
    return () => {
      observer.disconnect();
      created.dispose();
    };
  }, []);
  useEffect(() => chart.current?.setOption(optionOf(props, token), { replaceMerge: 'series' }), [props, token]);
  return <div ref={box} className="chart" role="img" aria-label={props.label} />;
}
