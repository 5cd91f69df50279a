// `embed.html`: one <pass-lens> that fills an iframe. The fragment is a link; `?readonly` and `?theme=` are attributes.
import "./pass-lens";

const element = document.createElement("pass-lens");
const query = new URLSearchParams(location.search);
for (const name of ["readonly", "theme"]) {
  const value = query.get(name);
  if (value !== null) element.setAttribute(name, value);
}
const showLink = () => element.setAttribute("link", location.hash);
showLink();
addEventListener("hashchange", showLink);
document.body.append(element);
