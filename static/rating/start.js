// Starts the page, unless the browser is too old for it. Any browser can run this much.
(function () {
  var RETRY_MS = 2000;
  var main = document.querySelector("[data-main]").getAttribute("data-main");
  var isUnstyled = false;
  var timer;

  // The newest feature that the page needs is :has(), so whatever knows that has the rest.
  function isRecent() {
    return window.CSS && CSS.supports("selector(:has(a))") && [].at && window.AbortController;
  }

  // An error may be an extension's, so it is only a reason to look.
  function noteError(event) {
    var part = event.target;
    if (part.rel === "stylesheet" && part.href.startsWith(location.origin)) isUnstyled = true;
    clearTimeout(timer);
    timer = setTimeout(reloadIfBroken, RETRY_MS);
  }

  // A browser never asks again for a script that it lost, and may keep one that was cut short.
  function reloadIfBroken() {
    if (!isBroken()) return;
    var parts = document.querySelectorAll("[rel=modulepreload], [rel=stylesheet]");
    Promise.allSettled(Array.from(parts, fetchAfresh)).then(function () {
      if (isBroken()) location.reload();
    });
  }

  function isBroken() {
    return isUnstyled || !document.querySelector("main[data-screen]");
  }

  function fetchAfresh(link) {
    return fetch(link.href, { cache: "reload" }).then(function (response) {
      return response.text();
    });
  }

  if (isRecent()) addEventListener("error", noteError, true);
  document.addEventListener("DOMContentLoaded", function () {
    if (isRecent()) {
      var script = document.createElement("script");
      document.head.appendChild(Object.assign(script, { type: "module", src: main }));
    } else {
      document.getElementById("loading").setAttribute("hidden", "");
      document.getElementById("too-old").removeAttribute("hidden");
    }
  });
})();
