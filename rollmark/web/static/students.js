// A page sends its roster once, in a template, for every <select data-students="its id">.

const MOST_AT_ONCE = 10000; // options; in a larger class each list is filled when it is first used

const roster = (select) => document.getElementById(select.dataset.students).content;

function fill(select) {
  select.append(roster(select).cloneNode(true));
  delete select.dataset.students;
}

export function fillStudents() {
  let options = 0;
  for (const select of document.querySelectorAll("select[data-students]")) {
    options += roster(select).firstElementChild.childElementCount;
    if (options > MOST_AT_ONCE) return;
    fill(select);
  }
}

for (const name of ["pointerdown", "focusin"]) {
  document.addEventListener(name, ({ target }) => {
    if (target.matches?.("select[data-students]")) fill(target);
  });
}
