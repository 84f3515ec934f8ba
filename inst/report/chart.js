// The dose-response chart in a link's panel.
"use strict";

const CHART_AREA = { left: 44, right: 325, top: 10, bottom: 160 };

/**
 * A linear map from the range of `values`, with a margin, to the pixels from `start` to `end`.
 * @type {(values: number[], start: number, end: number) => (value: number) => number}
 */
function createScale(values, start, end) {
  const low = Math.min(...values);
  const range = Math.max(...values) - low || 1;
  return (value) => start + (end - start) * (0.05 + (0.9 * (value - low)) / range);
}

/** Multiples of 1, 2 or 5 times a power of ten within `values`. @param {number[]} values */
function computeTicks(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const minStep = (high - low || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(minStep));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= minStep) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from(
    { length: Math.floor(high / step) - first + 1 },
    (_, index) => (first + index) * step,
  );
}

/**
 * The `shifts` of `marker` over the doses, with the fitted `curves`. Empty without two doses.
 * @type {(shifts: AgentShift[], curves: Curve[], marker: string, colours: string[]) => Child[]}
 */
function createDoseChart(shifts, curves, marker, colours) {
  const points = shifts.flatMap((point) => (point.dose ? [{ ...point, dose: point.dose }] : []));
  const doses = [...new Set(points.map(({ dose }) => dose))].sort((a, b) => a - b);
  if (doses.length < 2) return [];
  const { left, right, top, bottom } = CHART_AREA;
  const bounds = [0, ...points.flatMap(({ lower, upper }) => [lower, upper])];
  const scaleLogDose = createScale(doses.map(Math.log), left, right);
  /** @param {number} dose */
  const scaleX = (dose) => scaleLogDose(Math.log(dose));
  const scaleY = createScale(bounds, bottom, top);
  const series = [...Map.groupBy(points, (point) => point.series)];

  const marks = series.map(([name, own], index) => {
    const colour = colours[index % colours.length];
    const curve = curves.find((record) => record.series === name);
    const ratio = own[own.length - 1].dose / own[0].dose;
    const line = !curve
      ? own
      : Array.from({ length: 41 }, (_, step) => {
          const dose = own[0].dose * ratio ** (step / 40);
          return { dose, shift: curve.maxShift / (1 + (curve.ec50 / dose) ** curve.hill) };
        });
    return createSvg("g", { stroke: colour, fill: colour }, [
      createSvg("path", {
        class: curve ? "fitted" : "joined",
        d: formatPath(line.map(({ dose, shift }) => ({ x: scaleX(dose), y: scaleY(shift) }))),
      }),
      ...own.flatMap(({ dose, shift, lower, upper }) => [
        createSvg("path", { d: `M${scaleX(dose)} ${scaleY(lower)}V${scaleY(upper)}` }),
        createSvg("circle", { cx: scaleX(dose), cy: scaleY(shift), r: 2.5 }),
      ]),
    ]);
  });
  /** @type {number[]} */
  const doseTicks = [];
  for (const dose of doses) {
    if (doseTicks.every((tick) => scaleX(dose) - scaleX(tick) > 40)) doseTicks.push(dose);
  }
  const title = `Shift of ${marker} over the doses of ${points[0].agent}`;
  const chart = createSvg(
    "svg",
    { class: "chart", viewBox: "0 0 330 195", role: "img", "aria-label": title },
    [
      ...computeTicks(bounds).flatMap((tick) => [
        createSvg("path", {
          class: tick === 0 ? "zero" : "grid",
          d: `M${left} ${scaleY(tick)}H${right}`,
        }),
        createSvg("text", { class: "tick", x: left - 4, y: scaleY(tick) }, [formatDose(tick)]),
      ]),
      ...doseTicks.map((dose) =>
        createSvg("text", { x: scaleX(dose), y: bottom + 9 }, [formatDose(dose)]),
      ),
      createSvg("text", { x: (left + right) / 2, y: bottom + 26 }, ["Dose (log scale)"]),
      createSvg("text", { transform: `translate(8 ${(top + bottom) / 2}) rotate(-90)` }, [
        "Shift (SD)",
      ]),
      ...marks,
    ],
  );
  const legend = series.map(([name], index) => {
    const curve = curves.find((record) => record.series === name);
    const isInRange = curve && curve.ec50 >= doses[0] && curve.ec50 <= doses[doses.length - 1];
    const text = [name, isInRange && `EC50 ${Number(curve.ec50.toPrecision(2))}`]
      .filter(Boolean)
      .join(": ");
    return text && createLegendItem(text, createSwatch(colours[index % colours.length]));
  });
  return [createText("h4", title), chart, createHtml("ul", { class: "legend" }, legend)];
}
