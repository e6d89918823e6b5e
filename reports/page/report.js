// Filters and searches the lists. All text is inserted with textContent, so it is never parsed as HTML.
'use strict';
const data = JSON.parse(document.getElementById('data').textContent);
const signs = {pass: '✓', skip: '–', warn: '!', error: '?', fail: '✕'};
const rowsAtOnce = 50;
const rowsInPrint = 1000;

function setUpList(name, otherSource) {
  const {texts, rows, left_out: leftOut} = data[name];
  const box = document.getElementById(name);
  if (!box) return;
  const [search, ...kinds] = box.querySelectorAll('input');
  const columns = box.querySelectorAll('th').length;
  const textOf = cell => typeof cell === 'number' ? texts[cell] : cell;
  let matching = rows;

  function rowContains(word) {
    const contains = text => text.toLowerCase().includes(word);
    const inText = texts.map(contains);
    const inDevice = data.devices.map(contains);
    const inRanges = ends => ends.some((first, i) => i % 2 === 0 && inDevice.slice(first, ends[i + 1] + 1).includes(true));
    return row => row.some(cell => typeof cell === 'number' ? inText[cell] : Array.isArray(cell) ? inRanges(cell) : contains(cell));
  }

  function lineOf(row) {
    const line = document.createElement('tr');
    for (const cell of row.slice(0, columns)) line.insertCell().textContent = textOf(cell);
    const status = textOf(row[0]);
    if (status in signs) {
      const badge = Object.assign(document.createElement('span'), {className: `badge ${status}`, textContent: `${signs[status]} ${status}`});
      line.firstChild.replaceChildren(badge);
    }
    return line;
  }

  function show(most) {
    const shown = matching.slice(0, most);
    const number = count => count.toLocaleString('en');
    box.querySelector('tbody').replaceChildren(...shown.map(lineOf));
    box.querySelector('button').hidden = shown.length === matching.length;
    box.querySelector('[role=status]').textContent =
        `${number(shown.length)} shown of ${number(matching.length)} that match, of ${number(rows.length)}.` +
        (leftOut ? ` ${number(leftOut)} more did not fit in this file.` : '') +
        (leftOut || shown.length < matching.length ? ` ${otherSource}` : '');
  }

  function filter() {
    const wanted = new Set(kinds.filter(kind => kind.checked).map(kind => kind.value));
    const tests = search.value.toLowerCase().split(/\s+/).filter(Boolean).map(rowContains);
    matching = rows.filter(row => wanted.has(textOf(row[0])) && tests.every(test => test(row)));
    show(rowsAtOnce);
  }

  box.addEventListener('input', filter);
  box.addEventListener('submit', event => event.preventDefault());
  box.querySelector('button').addEventListener('click', () => show(box.querySelector('tbody').rows.length + 10 * rowsAtOnce));
  addEventListener('beforeprint', () => { matching = rows; show(rowsInPrint); });
  addEventListener('afterprint', filter);
  filter();
}

setUpList('findings', 'The CSV report has the full list.');
setUpList('assets', 'Use report --list assets for the full CSV.');
