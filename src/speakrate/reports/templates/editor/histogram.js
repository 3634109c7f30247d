// The distribution of a rate over the rows that pass the filter.

const BIN_WIDTH = 0.25;
const MIN_HISTOGRAM_RATE = 8;
const MAX_HISTOGRAM_RATE = 15; // The last bin also counts all higher rates.

function drawHistogram(rows, selectedRow, noun) {
  const canvas = resetCanvas(getElement("histogram"));
  const { context, width, height } = canvas;
  const column = getElement("measure").value;
  const hasRate = (row) => row?.syllables > 0 && row[column] !== null;
  const rates = Float64Array.from(rows.filter(hasRate), (row) => row[column]).sort();
  const maxRate = clamp(Math.floor(rates.at(-1) ?? 0) + 1, MIN_HISTOGRAM_RATE, MAX_HISTOGRAM_RATE);
  const counts = new Array(maxRate / BIN_WIDTH).fill(0);
  const getBin = (rate) => Math.min(Math.floor(rate / BIN_WIDTH), counts.length - 1);
  for (const rate of rates) counts[getBin(rate)]++;
  const maxCount = Math.max(...counts);
  const selectedBin =
    hasRate(selectedRow) && rows.includes(selectedRow) ? getBin(selectedRow[column]) : -1;
  const barWidth = width / counts.length;
  counts.forEach((count, bin) => {
    const barHeight = count && Math.max((count / maxCount) * (height - AXIS_HEIGHT - 4), 1);
    context.fillStyle = bin === selectedBin ? COLORS.accent : "#a9bccd";
    context.fillRect(bin * barWidth, height - AXIS_HEIGHT - barHeight, barWidth - 1, barHeight);
  });
  drawAxis(canvas, 0, maxRate, "");
  const median = (rates[(rates.length - 1) >> 1] + rates[rates.length >> 1]) / 2;
  const statistics = rates.length ? `, median ${median.toFixed(2)}; highest bar ${maxCount}` : "";
  getElement("histogram-caption").textContent =
    `${formatCount(rates.length, noun)} with speech${statistics}.`;
}
