// SPDX-License-Identifier: MIT
import { createRoot } from "react-dom/client";

import { App } from "./App";
import "./style/base.css";
import "./style/frame.css";
import "./style/panels.css";

const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
