// Offers this device's time. The field has no zone on the kiosk's own screen, whose time is wrong.
const field = document.querySelector("input[data-zone]");
if (field) {
  const isoLike = new Intl.DateTimeFormat("sv-SE", {
    timeZone: field.dataset.zone, dateStyle: "short", timeStyle: "short",
  });
  const show = () => { field.value = isoLike.format(new Date()).replace(" ", "T"); };
  const ticking = setInterval(show, 1000);
  field.addEventListener("focus", () => clearInterval(ticking));
  show();
}
