package shop;

import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.*;

@RestController
@RequestMapping("/items")
public class Counter {
    private final Items items;

    Counter(Items items) {
        this.items = items;
    }

    @PostMapping
    public Item add(@RequestBody Item item) {
        return items.save(item);
    }

    @GetMapping
    public List<Item> scarce(@RequestParam int below) {
        return items.findByStockLessThanOrderByStockDescIdAsc(below);
    }

    @PostMapping("/{id}/sell")
    @Transactional
    public Item sell(@PathVariable long id, @RequestParam int count) {
        Item item = items.findById(id).orElseThrow();
        item.stock -= count;
        items.flush();
        if (item.stock < 0) throw new IllegalStateException("sold out, so rolled back");
        return item;
    }

    @ExceptionHandler
    @ResponseStatus(HttpStatus.CONFLICT)
    public String refuse(RuntimeException e) {
        return e.toString();
    }
}
