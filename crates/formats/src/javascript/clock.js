// Stops the clock at `now`, puts the local time zone in UTC, and seeds `Math.random` from the clock.
(now) => {
  const Real = Date;
  const zoneless = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?$/;
  const parseLocal = Real.parse;
  Real.parse = (text) => parseLocal(zoneless.test(text) ? `${text}Z` : text);
  Real.now = () => now;
  const moment = (parts) => {
    if (parts.length === 0) return now;
    if (parts.length > 1) return Real.UTC(...parts);
    return typeof parts[0] === 'string' ? Real.parse(parts[0]) : parts[0];
  };
  globalThis.Date = new Proxy(Real, {
    construct: (_, parts) => new Real(moment(parts)),
    apply: () => new Real(now).toString(),
  });
  const dates = Real.prototype;
  for (const part of ['FullYear', 'Month', 'Date', 'Day', 'Hours', 'Minutes', 'Seconds']) {
    dates[`get${part}`] = dates[`getUTC${part}`];
    dates[`set${part}`] = dates[`setUTC${part}`];
  }
  dates.getTimezoneOffset = () => 0;
  const written = (format) => function () {
    return Number.isNaN(this.getTime()) ? 'Invalid Date' : format(this, this.toUTCString().split(/,? /));
  };
  dates.toDateString = written((_, [weekday, day, month, year]) => `${weekday} ${month} ${day} ${year}`);
  dates.toTimeString = written((_, parts) => `${parts[4]} GMT+0000 (Coordinated Universal Time)`);
  dates.toString = written((date) => `${date.toDateString()} ${date.toTimeString()}`);
  dates.toLocaleDateString = written((date) => `${date.getMonth() + 1}/${date.getDate()}/${date.getFullYear()}`);
  dates.toLocaleTimeString = written(
    (date, parts) => `${date.getHours() % 12 || 12}${parts[4].slice(2)} ${date.getHours() < 12 ? 'AM' : 'PM'}`,
  );
  dates.toLocaleString = written((date) => `${date.toLocaleDateString()}, ${date.toLocaleTimeString()}`);

  let seed = (Math.floor(now / 1000) % 2147483646) + 1;
  Math.random = () => (seed = (Math.abs(seed) * 48271) % 2147483647) / 2147483647;
}
