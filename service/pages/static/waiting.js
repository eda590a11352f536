import { $, follow, showTrouble } from "./api.js";

follow($("#progress").dataset.follow).then(() => location.reload(), showTrouble);
