
// Draws the charts of a run. Labels reach the page through uPlot, which sets them as text.
(function () {
  "use strict";
  const drawing = JSON.parse(document.getElementById("drawing").textContent);
  const palette = [
    "#2f7de1", "#e8890c", "#9a5fd6", "#15a08a", "#d9569c", "#7a9a1b", "#28a9d1", "#a9764b",
    "#8b94a3", "#d4b800", "#4b4fc9", "#3ecb58", "#e5604a", "#8fb4f0", "#a8328f", "#2c7350",
  ];
  const height = 180;
  const timeCharts = [];

  const tone = (name) => getComputedStyle(document.documentElement).getPropertyValue("--" + name).trim();
  const short = (value) => Number(value.toPrecision(3)).toLocaleString("en-US", { maximumFractionDigits: 4 });
  const units = {
    ms: (value) => (value >= 1000 ? short(value / 1000) + " s" : short(value) + " ms"),
    bytes: (value) => (value >= 2 ** 30 ? short(value / 2 ** 30) + " GiB" : short(value / 2 ** 20) + " MiB"),
    percent: (value) => short(value) + "%",
    rate: (value) => short(value) + "/s",
    count: (value) => (value >= 1000 ? Math.round(value).toLocaleString("en-US") : short(value)),
    seconds: (value) => Number(value.toFixed(2)) + " s",
    nines: (value) => "p" + Number((100 - 100 / 10 ** value).toFixed(Math.max(Math.ceil(value) - 1, 0))),
  };

  function shadeFaults(plot) {
    const { ctx, bbox } = plot;
    const x = (seconds) => Math.min(Math.max(plot.valToPos(seconds, "x", true), bbox.left), bbox.left + bbox.width);
    ctx.save();
    ctx.fillStyle = tone("fault");
    for (const fault of drawing.faults) {
      ctx.fillRect(x(fault.from), bbox.top, Math.max(x(fault.to) - x(fault.from), 2), bbox.height);
    }
    ctx.fillStyle = tone("fail");
    const size = 4 * devicePixelRatio;
    for (const at of drawing.violations.filter((at) => at >= plot.scales.x.min && at <= plot.scales.x.max)) {
      ctx.beginPath();
      ctx.moveTo(x(at) - size, bbox.top - 2 * size);
      ctx.lineTo(x(at) + size, bbox.top - 2 * size);
      ctx.lineTo(x(at), bbox.top);
      ctx.fill();
    }
    ctx.restore();
  }

  function axis(unit, extra) {
    const rule = { stroke: () => tone("rule"), width: 1 };
    const values = (_, splits) => splits.map((value) => (value == null ? "" : units[unit](value)));
    return { stroke: () => tone("muted"), font: "11px system-ui, sans-serif", grid: rule, ticks: { show: false }, values, ...extra };
  }

  function series(chart, line, index) {
    const colour = { bad: () => tone("fail"), limit: () => tone("muted") }[line.style] || (() => palette[index % palette.length]);
    const few = line.values.filter((value) => value != null).length <= 25;
    return {
      label: line.label, stroke: colour, width: 1.5, spanGaps: chart.sparse && line.style !== "bad",
      dash: line.style === "limit" ? [5, 4] : index >= palette.length ? [2 + 2 * Math.floor(index / palette.length), 2] : undefined,
      points: { show: Boolean(chart.sparse) && (few || line.style === "bad"), size: 4, fill: colour },
      value: (_, value) => (value == null ? "" : units[chart.unit](value)),
    };
  }

  // Latencies span many orders of magnitude, so their axis is logarithmic, over whole decades.
  function vertical(chart) {
    if (chart.unit !== "ms") {
      const least = chart.unit === "bytes" ? 2 ** 20 : 1;
      const incrs = chart.unit === "bytes" ? Array.from({ length: 24 }, (_, i) => 2 ** (17 + i)) : undefined;
      return { scale: { range: (_, __, max) => [0, Math.max(max || 0, least) * 1.08] }, axis: incrs ? { incrs } : {}, clamp: (value) => value };
    }
    const decades = (_, __, min, max) => {
      const low = Math.round(Math.log10(min));
      return Array.from({ length: Math.round(Math.log10(max)) - low + 1 }, (_, i) => 10 ** (low + i));
    };
    const range = (_, min, max) => [10 ** Math.floor(Math.log10(min || 1)), 10 ** (Math.floor(Math.log10(max || 1)) + 1)];
    return { scale: { distr: 3, range }, axis: { splits: decades, filter: (_, splits) => splits }, clamp: (value) => (value == null ? null : Math.max(value, 0.01)) };
  }

  function zoomTogether(plot) {
    const { left, width } = plot.select;
    if (width > 0) {
      const span = { min: plot.posToVal(left, "x"), max: plot.posToVal(left + width, "x") };
      timeCharts.forEach((each) => each.plot.setScale("x", span));
      plot.setSelect({ width: 0, height: 0 }, false);
    }
  }

  function homeOf(chart) {
    const [first, last] = chart.bins || [0, drawing.times.length - 1];
    return first < last ? { min: drawing.times[first], max: drawing.times[last] } : { min: 0, max: 2 * drawing.times[last] };
  }

  function draw(holder, chart) {
    const unit = chart.nines ? "nines" : "seconds";
    const y = vertical(chart);
    const plot = new uPlot({
      width: holder.clientWidth, height, padding: [12, 16, 0, 0],
      scales: { x: { time: false, ...(chart.nines ? {} : homeOf(chart)) }, y: y.scale },
      axes: [axis(unit, chart.nines ? { size: 26, incrs: [1, 2] } : { size: 26, space: 60 }), axis(chart.unit, { size: 62, space: 28, ...y.axis })],
      series: [{ label: " ", value: (_, value) => (value == null ? "" : units[unit](value)) }, ...chart.lines.map((line, i) => series(chart, line, i))],
      legend: { markers: { width: 0, fill: (self, i) => self.series[i].stroke(self, i) } },
      focus: { alpha: chart.lines.length > 4 ? 0.25 : 1 },
      cursor: { y: false, focus: { prox: 16 }, drag: { setScale: Boolean(chart.nines) } },
      hooks: chart.nines ? {} : { drawClear: [shadeFaults], setSelect: [zoomTogether] },
    }, [chart.nines || drawing.times, ...chart.lines.map((line) => line.values.map(y.clamp))], holder);
    if (!chart.nines) {
      timeCharts.push({ plot, home: homeOf(chart) });
      plot.over.addEventListener("dblclick", () => timeCharts.forEach((each) => each.plot.setScale("x", each.home)));
    }
    const fit = () => plot.width !== holder.clientWidth && plot.setSize({ width: holder.clientWidth, height });
    // Fitting may change the holder's height, which is an error from inside its observer.
    new ResizeObserver(() => requestAnimationFrame(fit)).observe(holder);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plot.redraw());
  }

  document.querySelectorAll(".plot").forEach((holder, i) => draw(holder, drawing.charts[i]));
})();
