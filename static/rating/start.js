// Starts the page, unless the browser is too old for it. Any browser can run this much.
(function () {
  var RETRY_MS = 2000;
  var main = document.currentScript ? document.currentScript.getAttribute("data-main") : "";

  // The newest feature that the page uses is :has(), so whatever knows that has the rest.
  function isRecent() {
    return window.CSS && CSS.supports("selector(:has(a))") && [].at && window.AbortController;
  }

  // A browser never asks again for a script or a style sheet that it lost.
  function reloadIfLost(event) {
    var part = event.target;
    if (part.tagName === "SCRIPT" || part.rel === "stylesheet") {
      setTimeout(location.reload.bind(location), RETRY_MS);
    }
  }

  if (isRecent()) addEventListener("error", reloadIfLost, true);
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
